package test

import (
	"bufio"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"dibs/test/rig"
)

// kept ends the test unless a server has started, and removes it afterwards.
func kept(t *testing.T) func(*rig.Service, error) *rig.Service {
	return func(s *rig.Service, err error) *rig.Service {
		t.Helper()
		rig.Need(t, err)
		t.Cleanup(s.Remove)
		return s
	}
}

const redisPassword = "hush"

func startRedis(t *testing.T, lines ...string) *rig.Service {
	return kept(t)(rig.Redis(t.Context(), append(lines, "requirepass "+redisPassword)...))
}

func redisURL(s *rig.Service) string { return "redis://:" + redisPassword + "@" + s.Address }

// documentedACL is the user that docs/scaling.md describes, as a line of configuration.
func documentedACL(t *testing.T) string {
	doc, err := os.ReadFile("../docs/scaling.md")
	rig.Need(t, err)
	rule := regexp.MustCompile("user dibs on [^`]+").Find(doc)
	return strings.Join(strings.Fields(string(rule)), " ")
}

// aclLogin is that user in an address.
const aclLogin = "dibs:password@"

// expectNothingDenied also finds the denials that a client or a script would swallow.
func expectNothingDenied(t *testing.T, servers ...*rig.Service) {
	t.Helper()
	for _, s := range servers {
		if denied := tell(t, s, "ACL", "LOG"); denied != "[]" {
			t.Errorf("the ACL denied %s", denied)
		}
	}
}

// overhear records the commands that a server runs. The function that it returns ends that, and gives them.
func overhear(t *testing.T, s *rig.Service) func() string {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Address)
	rig.Need(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "AUTH %s\r\nMONITOR\r\n", redisPassword)
	rig.Need(t, err)
	lines := bufio.NewReader(conn)
	readUntil := func(end string) string {
		rig.Need(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		var heard strings.Builder
		for {
			line, err := lines.ReadString('\n')
			rig.Need(t, err)
			if strings.Contains(line, end) {
				return heard.String()
			}
			heard.WriteString(line)
		}
	}
	readUntil("+OK")
	readUntil("+OK")
	return func() string {
		tell(t, s, "ECHO", "that-is-all")
		return readUntil("that-is-all")
	}
}

// ask sends one command to one server, and returns its answer as text.
func ask(t *testing.T, s *rig.Service, command ...string) (string, error) {
	conn, err := rueidis.NewClient(rueidis.ClientOption{
		InitAddress: []string{s.Address}, Password: redisPassword, ForceSingleClient: true, DisableCache: true,
	})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	answer, err := conn.Do(t.Context(), conn.B().Arbitrary(command...).Build()).ToAny()
	return fmt.Sprint(answer), err
}

// tell is ask for a command that must work. It fails the test without ending it, so any goroutine may call it.
func tell(t *testing.T, s *rig.Service, command ...string) string {
	t.Helper()
	answer, err := ask(t, s, command...)
	if err != nil {
		t.Errorf("Redis did not carry out %.40q: %v", command, err)
	}
	return answer
}

// batches counts those that have passed the gate on some servers.
func batches(t *testing.T, servers ...*rig.Service) (count int) {
	t.Helper()
	for _, s := range servers {
		var stats string
		rig.Await(t, "Redis reports its commands", func() bool { // A failover drops connections.
			var err error
			stats, err = ask(t, s, "INFO", "commandstats")
			return err == nil
		})
		if match := regexp.MustCompile(`cmdstat_xadd:calls=(\d+)`).FindStringSubmatch(stats); match != nil {
			calls, err := strconv.Atoi(match[1])
			rig.Need(t, err)
			count += calls
		}
	}
	return count
}

// tiered is two edges and two workers, as real processes.
type tiered struct {
	*cluster
	workers []*node
	probes  int
}

func startTiered(t *testing.T, flags ...string) *tiered {
	c := &tiered{cluster: start(t, setup{ledger: rig.PostgreSQL, nodes: 2, lanes: 2, processes: true, flags: append(flags, "--role", "edge")})}
	for range 2 {
		worker := c.startNode("--role", "worker")
		t.Cleanup(worker.stop)
		c.workers = append(c.workers, worker)
	}
	c.expect("201", c.admin(http.MethodPost, "/sales", c.saleJSON("probe", 1_000_000)))
	return c
}

// awaitRelay waits until each edge's claims go through one of the servers.
func (c *tiered) awaitRelay(servers ...*rig.Service) {
	c.t.Helper()
	for _, edge := range c.nodes {
		rig.Await(c.t, "claims go through Redis", func() bool {
			before := batches(c.t, servers...)
			c.probes++
			return told(c.doOn(edge, claimIn("probe", buyer(c.probes), "", ""))) == "201 won" && batches(c.t, servers...) > before
		})
	}
}

// exactThrough has a fault happen in mid-rush.
func (c *tiered) exactThrough(fault func()) {
	c.t.Helper()
	const stock, buyers = 1000, 1300
	c.open(stock)
	announced := winners(c.crowd(buyers, 300, fault))
	retries := c.rush(0, buyers)
	c.expectAll(tally{"won": stock, "409 sold_out": buyers - stock}, retries)
	stored := c.owners()
	for buyer, id := range announced {
		if stored[buyer] != id {
			c.t.Errorf("%s was told of %s, but has %q", buyer, id, stored[buyer])
		}
	}
	if !maps.Equal(winners(retries), stored) {
		c.t.Error("the retries were told other orders than those stored")
	}
	c.balanced(0)
}
