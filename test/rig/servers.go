package rig

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Ask sends a line to a server that speaks in lines, and returns the first of its answer.
func (s *Service) Ask(ctx context.Context, line string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Address)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if _, err := conn.Write([]byte(line + "\r\n")); err != nil {
		return "", err
	}
	return bufio.NewReader(conn).ReadString('\n')
}

// Tell is Ask for a command that Redis or memcached must answer with OK.
func (s *Service) Tell(ctx context.Context, command string) error {
	answer, err := s.Ask(ctx, command)
	if err == nil && strings.Trim(answer, "+\r\n") != "OK" {
		return fmt.Errorf("%s was answered with %q", command, answer)
	}
	return err
}

func (s *Service) port() string {
	_, port, _ := net.SplitHostPort(s.Address)
	return port
}

// Redis starts a server with these lines of configuration, which saves only when it is
// told to. A line "sentinel …" makes it a Sentinel. DIBS_TEST_REDIS_SERVER names another program, such as Valkey.
func Redis(ctx context.Context, lines ...string) (*Service, error) {
	server, err := Find(cmp.Or(os.Getenv("DIBS_TEST_REDIS_SERVER"), "redis-server"), "redis-server")
	if err != nil {
		return nil, err
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(s.Dir, "redis.conf")
	args := []string{config}
	if slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "sentinel ") }) {
		args = append(args, "--sentinel")
	}
	s.command = func() *exec.Cmd { return exec.Command(server, args...) }
	s.ready = func(ctx context.Context) error { _, err := s.Ask(ctx, "PING"); return err }
	lines = append([]string{"bind 127.0.0.1", "port " + s.port(), "dir " + s.Dir, `save ""`}, lines...)
	return s, s.begin(ctx, os.WriteFile(config, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// ZooKeeper starts a server of Debian's package.
func ZooKeeper(ctx context.Context) (*Service, error) {
	const jar = "/usr/share/java/zookeeper.jar"
	java, err := Find("java", "zookeeper")
	if _, missing := os.Stat(jar); err != nil || missing != nil {
		return nil, &MissingError{"ZooKeeper", "zookeeper"}
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(s.Dir, "zoo.cfg")
	s.command = func() *exec.Cmd {
		return exec.Command(java, "-Xmx128m", "-XX:TieredStopAtLevel=1", "-cp", jar, "org.apache.zookeeper.server.ZooKeeperServerMain", config)
	}
	s.ready = func(ctx context.Context) error {
		answer, err := s.Ask(ctx, "srvr")
		if err == nil && !strings.Contains(answer, "version") {
			return errors.New(answer)
		}
		return err
	}
	return s, s.begin(ctx, os.WriteFile(config, []byte(strings.Join([]string{
		"tickTime=200", "maxSessionTimeout=2000", "dataDir=" + filepath.Join(s.Dir, "data"),
		"clientPortAddress=127.0.0.1", "clientPort=" + s.port(), "admin.enableServer=false",
	}, "\n")), 0o600))
}

// Memcached starts a server.
func Memcached(ctx context.Context) (*Service, error) {
	server, err := Find("memcached", "memcached")
	if err != nil {
		return nil, err
	}
	s, err := newService("")
	if err != nil {
		return nil, err
	}
	s.quit = os.Kill // it has nothing to save, and takes a second to stop
	s.command = func() *exec.Cmd {
		return unprivileged(exec.Command(server, "-l", "127.0.0.1", "-p", s.port(), "-U", "0"), s.Dir)
	}
	s.ready = func(ctx context.Context) error { _, err := s.Ask(ctx, "version"); return err }
	return s, s.begin(ctx, nil)
}
