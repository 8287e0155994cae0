package test

import (
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"dibs/internal/app"
	"dibs/internal/tools/client"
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

// tell sends one command to one server, and returns its answer as text.
func tell(t *testing.T, s *rig.Service, command ...string) string {
	t.Helper()
	conn, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{s.Address}, Password: redisPassword, ForceSingleClient: true, DisableCache: true})
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	answer, err := conn.Do(t.Context(), conn.B().Arbitrary(command...).Build()).ToAny()
	return fmt.Sprint(answer, err)
}

// batches counts those that have passed the gate on some servers.
func batches(t *testing.T, servers ...*rig.Service) (count int) {
	for _, s := range servers {
		if match := regexp.MustCompile(`cmdstat_xadd:calls=(\d+)`).FindStringSubmatch(tell(t, s, "INFO", "commandstats")); match != nil {
			var calls int
			_, _ = fmt.Sscan(match[1], &calls)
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

func (c *cluster) failing(n *node) string {
	ready := c.expect("200", c.doOn(n, client.Request{Method: http.MethodGet, Path: "/readyz"}))
	return strings.Join(decode[struct{ Failing []string }](c, ready).Failing, " ")
}

// copyEntries adds each entry that is in a Stream to it again.
const copyEntries = `
local copied = 0
for _, key in ipairs(redis.call('KEYS', '*:stream')) do
  for _, entry in ipairs(redis.call('XRANGE', key, '-', '+')) do redis.call('XADD', key, '*', unpack(entry[2])); copied = copied + 1 end
end
return copied`

func TestARushStaysExactWhateverHappensToRedis(t *testing.T) {
	slow(t)
	config := func(name, harmful, sound string) [2]func(*tiered, *rig.Service) {
		return [2]func(*tiered, *rig.Service){
			func(c *tiered, s *rig.Service) {
				tell(c.t, s, append(strings.Fields(name), strings.Fields(harmful)...)...)
			},
			func(c *tiered, s *rig.Service) {
				rig.Await(c.t, "the health detail shows it", func() bool { return strings.Contains(c.failing(c.nodes[0]), "redis") })
				tell(c.t, s, append(strings.Fields(name), strings.Fields(sound)...)...)
			},
		}
	}
	nowhere, err := rig.FreeAddress()
	rig.Need(t, err)
	for name, fault := range map[string][2]func(*tiered, *rig.Service){
		"FLUSHALL":          {func(c *tiered, s *rig.Service) { tell(c.t, s, "FLUSHALL") }},
		"SCRIPT FLUSH":      {func(c *tiered, s *rig.Service) { tell(c.t, s, "SCRIPT", "FLUSH") }},
		"killed":            {func(_ *tiered, s *rig.Service) { s.Kill() }, func(c *tiered, s *rig.Service) { rig.Need(c.t, s.Start(c.t.Context())) }},
		"full":              config("CONFIG SET maxmemory", "1", "0"),
		"read-only":         config("REPLICAOF", strings.Replace(nowhere, ":", " ", 1), "NO ONE"),
		"slow":              {func(c *tiered, s *rig.Service) { tell(c.t, s, "CLIENT", "PAUSE", "3000") }},
		"one worker killed": {func(c *tiered, _ *rig.Service) { c.workers[0].process.Kill() }},
		"both workers killed": {
			func(c *tiered, _ *rig.Service) { c.workers[0].process.Kill(); c.workers[1].process.Kill() },
			func(c *tiered, _ *rig.Service) { c.t.Cleanup(c.startNode("--role", "worker").stop) },
		},
		"delivered twice": {func(c *tiered, s *rig.Service) {
			rig.Await(c.t, "an entry was copied", func() bool { return !strings.HasPrefix(tell(c.t, s, "EVAL", copyEntries, "0"), "0") })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server := startRedis(t)
			c := startTiered(t, "--redis", redisURL(server))
			c.awaitRelay(server)
			c.exactThrough(func() { fault[0](c, server) })
			if fault[1] != nil {
				fault[1](c, server)
			}
			c.awaitRelay(server)
			if log := c.nodes[0].process.Log(); strings.Count(log, "redis fails") > 1 || strings.Contains(log, redisPassword) {
				t.Errorf("the log is:\n%s", log)
			}
		})
	}
}

func TestARolledBackRedisSellsNothingTwice(t *testing.T) {
	slow(t)
	server := startRedis(t)
	c := startTiered(t, "--redis", redisURL(server))
	c.awaitRelay(server)
	c.open(100)
	first := c.crowd(60, 20, func() { tell(t, server, "SAVE") })
	c.expectAll(tally{"won": 60}, first)
	server.Kill()
	rig.Need(t, server.Start(t.Context()))
	c.awaitRelay(server)
	again := c.rush(0, 200)
	c.expectAll(tally{"won": 100, "409 sold_out": 100}, again)
	if !maps.Equal(winners(first), winners(again[:60])) {
		t.Error("the earlier winners have other orders")
	}

	c.act(first[0].Answer().Order.ID, "cancel", "")
	c.expectAll(tally{"won": 1, "409 sold_out": 99}, c.rush(200, 100))
	before := batches(t, server)
	if c.expectAll(tally{"409 sold_out": 100}, c.rush(300, 100)); batches(t, server) > before+2*len(c.nodes) {
		t.Error("sold-out answers go through Redis")
	}
	c.expect("503 unavailable", c.doOn(c.workers[0], claimBy("ann")))
	c.balanced(0)
}

func TestARushStaysExactThroughASentinelFailover(t *testing.T) {
	slow(t)
	primary := startRedis(t, "repl-diskless-sync-delay 0")
	place := strings.Replace(primary.Address, ":", " ", 1)
	replica := startRedis(t, "replicaof "+place, "masterauth "+redisPassword)
	rig.Await(t, "the replica follows", func() bool { return strings.Contains(tell(t, replica, "INFO", "replication"), "master_link_status:up") })
	sentinel := startRedis(t, "sentinel monitor main "+place+" 1", "sentinel auth-pass main "+redisPassword, "sentinel down-after-milliseconds main 500")
	rig.Await(t, "the sentinel knows it", func() bool {
		return strings.Contains(tell(t, sentinel, "SENTINEL", "REPLICAS", "main"), "master-link-status:ok")
	})
	c := startTiered(t, "--redis", redisURL(sentinel)+"?master_set=main&sentinel_password="+redisPassword)
	c.awaitRelay(primary)
	c.exactThrough(primary.Kill)
	c.awaitRelay(replica)
}

func TestARushStaysExactOnAClusterOverTLS(t *testing.T) {
	slow(t)
	cert, key := selfSigned(t)
	var masters []*rig.Service
	var secure []string
	for n := range 3 {
		ports := make([]string, 2)
		for i := range ports {
			address, err := rig.FreeAddress()
			rig.Need(t, err)
			_, ports[i], _ = net.SplitHostPort(address)
		}
		master := startRedis(t, "cluster-enabled yes", "cluster-port "+ports[0], "tls-port "+ports[1], "tls-cluster yes", "tls-auth-clients no",
			"tls-cert-file "+cert, "tls-key-file "+key, "tls-ca-cert-file "+cert)
		tell(t, master, "CLUSTER", "ADDSLOTSRANGE", fmt.Sprint(n*5462), fmt.Sprint(min(n*5462+5461, 16383)))
		for _, other := range masters {
			tell(t, other, "CLUSTER", "MEET", "127.0.0.1", ports[1], ports[0])
		}
		masters, secure = append(masters, master), append(secure, "127.0.0.1:"+ports[1])
	}
	for _, master := range masters {
		rig.Await(t, "the cluster is whole", func() bool { return strings.Contains(tell(t, master, "CLUSTER", "INFO"), "cluster_state:ok") })
	}
	c := startTiered(t, "--redis", "rediss://:"+redisPassword+"@"+secure[0]+"?addr="+secure[1]+"&tls-ca="+cert)
	c.awaitRelay(masters...)
	before := batches(t, masters...)
	if c.exactThrough(func() {}); batches(t, masters...) == before || c.failing(c.nodes[0]) != "" {
		t.Errorf("the rush went round the cluster:\n%s", c.nodes[0].process.Log())
	}
}

func TestARushStaysExactThroughARestartOfZooKeeper(t *testing.T) {
	slow(t)
	server, zk := startRedis(t), kept(t)(rig.ZooKeeper(t.Context()))
	c := startTiered(t, "--redis", redisURL(server), "--signals", "zk://"+zk.Address+"/shop")
	c.awaitRelay(server)
	c.exactThrough(func() {
		zk.Kill()
		if err := zk.Start(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

// The signal suite.
func TestSignalsAloneKeepAnotherNodeCurrent(t *testing.T) {
	t.Parallel()
	for name, carrier := range map[string]func(*testing.T) (*rig.Service, app.Tiers){
		"redis": func(t *testing.T) (*rig.Service, app.Tiers) {
			s := startRedis(t)
			return s, app.Tiers{Redis: redisURL(s)}
		},
		"zookeeper": func(t *testing.T) (*rig.Service, app.Tiers) {
			s := kept(t)(rig.ZooKeeper(t.Context()))
			return s, app.Tiers{Signals: "zk://" + s.Address + "/a/b"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, tiers := carrier(t)
			c := start(t, setup{ledger: rig.PostgreSQL, nodes: 2, configure: func(cfg *app.Config) { cfg.Tiers, cfg.Reread = tiers, time.Hour }})
			c.open(1)
			a, b := c.nodes[0], c.nodes[1]
			change := func(method, path, body string) client.Reply { return c.doOn(a, adminRequest(method, path, body)) }
			shows := func(phase string, available int64) {
				t.Helper()
				rig.Await(t, fmt.Sprint("the other node shows ", phase, " and ", available), func() bool {
					got := c.status(b)
					return got.Phase == phase && got.Items[0].Available == available
				})
			}
			// A signal that is sent before the nodes have connected is lost, so they are sent until one arrives.
			connected := func() {
				edits := 0
				rig.Await(t, "signals flow", func() bool {
					last := fmt.Sprintf(`"title":"%d"`, edits)
					if edits++; edits > 1 && bytes.Contains(c.doOn(b, client.Request{Method: http.MethodGet, Path: "/v1/sales/drop"}).Body, []byte(last)) {
						return true
					}
					c.expect("200", change(http.MethodPatch, "/sales/drop", fmt.Sprintf(`{"title": "%d"}`, edits)))
					time.Sleep(200 * time.Millisecond)
					return false
				})
			}
			for round := range 2 {
				shows("open", 1)
				connected()
				connected()
				order := decode[client.Order](c, c.expect("201", change(http.MethodPost, "/sales/drop/orders", `{"buyer": "ann"}`)))
				shows("open", 0)
				c.expect("200", change(http.MethodPost, "/orders/"+order.ID+"/cancel", ""))
				shows("open", 1)
				c.expect("200", change(http.MethodPatch, "/sales/drop", `{"paused": true}`))
				shows("paused", 1)
				c.expect("200", change(http.MethodPatch, "/sales/drop", `{"paused": false}`))
				if round == 0 {
					server.Kill()
					rig.Await(t, "the health detail shows it", func() bool { return c.failing(b) == name })
					rig.Need(t, server.Start(t.Context()))
				}
			}
		})
	}
}

func TestOnlyTheStudentWhoHammersIsSlowed(t *testing.T) {
	const students = 10_000
	c := start(t, setup{processes: true})
	c.open(students + 1)
	var over atomic.Bool
	var hammer sync.WaitGroup
	var heard []string
	hammer.Go(func() {
		for len(heard) < 100 || !over.Load() {
			reply := c.do(claimBy("hammer"))
			heard = append(heard, told(reply)+" "+reply.Header.Get("Retry-After"))
		}
	})
	replies := c.crowd(students, 0, nil)
	over.Store(true)
	hammer.Wait()
	c.expectAll(tally{"won": students}, replies)
	if first := slices.Index(heard, "429 rate_limited 1"); first < 20 {
		t.Errorf("the hammer was first slowed at request %d", first+1)
	}
}
