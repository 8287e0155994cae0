package test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"testing"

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
