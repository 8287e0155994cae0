package rig

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Nginx starts a server on a copy of Debian's /etc/nginx, with its default site, and with the limit on open files
// that systemd gives it. install adds to the copy, which is the server's folder. Afterwards the ports and the paths
// in its nginx.conf, conf.d and sites-enabled are moved to the server's own.
func Nginx(ctx context.Context, install func(dir string) error) (*Service, error) {
	server, err := Find("nginx", "nginx-light", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	// A master that was killed along with a test would leave its workers behind, so it is told to stop instead.
	const script = `ulimit -Sn 1024 && exec setpriv --pdeathsig TERM "$0" -p "$PWD" -c nginx.conf -g 'daemon off;'`
	s.command = func() *exec.Cmd { return unprivileged(exec.Command("sh", "-c", script, server), s.Dir) }
	s.ready = func(ctx context.Context) error { _, err := s.Ask(ctx, "hello"); return err }
	err = run(exec.CommandContext(ctx, "cp", "-RL", "/etc/nginx/.", s.Dir))
	if err == nil {
		err = install(s.Dir)
	}
	if err == nil {
		err = s.confineNginx()
	}
	return s, s.begin(ctx, err)
}

// confineNginx keeps a configuration to the server's own port and folder.
func (s *Service) confineNginx() error {
	httpBlock := "\nhttp {\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		httpBlock += kind + "_temp_path " + kind + ";\n"
	}
	ipv6 := "# listen [::]:80"
	if probe, err := net.Listen("tcp", "[::1]:0"); err == nil {
		_ = probe.Close()
		ipv6 = "listen [::1]:" + s.port()
	}
	moves := strings.NewReplacer(
		"\nhttp {\n", httpBlock,
		"listen 80", "listen "+s.Address,
		"listen [::]:80", ipv6,
		"include /etc/nginx/modules-enabled/*.conf;", "",
		"/var/log/nginx/error.log", "stderr",
		"/etc/nginx/", s.Dir+"/",
		"/run/", s.Dir+"/",
		"/var/log/nginx/", s.Dir+"/",
		"/var/cache/", s.Dir+"/",
		"/var/www/", s.Dir+"/www/",
	)
	for _, pattern := range []string{"nginx.conf", "conf.d/*", "sites-enabled/*"} {
		paths, _ := filepath.Glob(filepath.Join(s.Dir, pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			// The file exists, and keeps its mode.
			if err := os.WriteFile(path, []byte(moves.Replace(string(text))), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
