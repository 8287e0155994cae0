import java.lang.reflect.Field;

/** Starts Debian's JMeter 2.13, whose XML library refuses every plan until it is told which classes to allow. */
public class JMeter {
    public static void main(String[] arguments) throws Exception {
        Class<?> driver = Class.forName("org.apache.jmeter.NewDriver");
        ClassLoader loader = (ClassLoader) staticField(driver, "loader");
        Thread.currentThread().setContextClassLoader(loader);

        // The class that reads plans needs JMeter's settings as soon as it is loaded.
        String home = System.getProperty("jmeter.home");
        Class<?> settings = loader.loadClass("org.apache.jmeter.util.JMeterUtils");
        settings.getMethod("loadJMeterProperties", String.class).invoke(null, home + "/bin/jmeter.properties");
        settings.getMethod("setJMeterHome", String.class).invoke(null, home);

        Object xml = staticField(loader.loadClass("org.apache.jmeter.save.SaveService"), "JMXSAVER");
        Object allowed = new String[] {"org.apache.**"};
        xml.getClass().getMethod("allowTypesByWildcard", String[].class).invoke(xml, allowed);
        driver.getMethod("main", String[].class).invoke(null, (Object) arguments);
    }

    private static Object staticField(Class<?> owner, String name) throws Exception {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(null);
    }
}
