package test

import (
	"bytes"
	"html"
	"image"
	"image/png"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"dibs/internal/client"
	"dibs/internal/console"
	"dibs/internal/rig"
	"dibs/internal/staff"
)

const password = "a long password"

// operator is somebody at the console, with no scripts. Requests go to each node in turn.
type operator struct {
	c    *cluster
	http *http.Client
	// status, path and page are of the last answer, after redirects.
	status     int
	path, page string
}

func (c *cluster) visitor() *operator {
	jar, _ := cookiejar.New(nil)
	return &operator{c: c, http: &http.Client{Jar: jar, Transport: c.nodes[0].HTTP.Transport}}
}

// welcomed follows a link to choose a password.
func (c *cluster) welcomed(link, name string) *operator {
	_, path, _ := strings.Cut(link, "/admin")
	return c.visitor().post("/admin"+path, "name", name, "password", password).sees(200, "Sign out "+name)
}

func (c *cluster) owner() *operator {
	link, err := c.nodes[0].running.SetUpLink(c.t.Context())
	rig.Need(c.t, err)
	return c.welcomed(link, "olga")
}

func (o *operator) hire(name string) *operator {
	o.post("/admin/people", "name", name, "role", "staff")
	return o.c.welcomed(regexp.MustCompile(`/admin/welcome\?ticket=\w+`).FindString(o.page), name)
}

func (o *operator) send(method, path string, header http.Header, body io.Reader) *operator {
	o.c.t.Helper()
	req, err := http.NewRequest(method, o.c.next().URL+path, body)
	rig.Need(o.c.t, err)
	maps.Copy(req.Header, header)
	resp, err := o.http.Do(req)
	rig.Need(o.c.t, err)
	defer func() { _ = resp.Body.Close() }()
	page, err := io.ReadAll(resp.Body)
	rig.Need(o.c.t, err)
	o.status, o.path, o.page = resp.StatusCode, resp.Request.URL.Path, html.UnescapeString(string(page))
	return o
}

func (o *operator) get(path string) *operator { return o.send(http.MethodGet, path, nil, nil) }

// post sends a form of names and values. One called picture is a file.
func (o *operator) post(path string, fields ...string) *operator {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for field := range slices.Chunk(fields, 2) {
		if field[0] == "picture" {
			file, _ := form.CreateFormFile("picture", "a.png")
			_, _ = io.WriteString(file, field[1])
		} else {
			_ = form.WriteField(field[0], field[1])
		}
	}
	_ = form.Close()
	return o.send(http.MethodPost, path, http.Header{"Content-Type": {form.FormDataContentType()}}, &body)
}

func (o *operator) sees(status int, texts ...string) *operator {
	o.c.t.Helper()
	for _, text := range append(texts, "") {
		if _, main, _ := strings.Cut(o.page, "<body>"); o.status != status || !strings.Contains(o.page, text) {
			o.c.t.Fatalf("want %d with %q, got %d:\n%.2500s", status, text, o.status, main)
		}
	}
	return o
}

// hidden returns the hidden fields of the last page's form that goes to action.
func (o *operator) hidden(action string) (fields []string) {
	form := regexp.MustCompile(`action="` + regexp.QuoteMeta(action) + `"[^>]*>(<input type="hidden"[^>]*>)+`).FindString(o.page)
	for _, field := range regexp.MustCompile(`name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(form, -1) {
		fields = append(fields, field[1], field[2])
	}
	return fields
}

// newSale has the fields of a valid form. The first of two with one name counts.
func newSale(id string, fields ...string) []string {
	return append(fields, "id", id, "title", "Drop", "kind", "counted", "stock", "10", "audience", "anyone", "limit", "1",
		"mode", "first", "time_zone", "UTC", "opens_at", "2020-01-01T00:00")
}

const dropPage = "/admin/sales/drop"

func TestAStaleFormUndoesNeitherOrdersNorAColleaguesEdit(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.open(10)
		o := c.owner()
		stale := o.get(dropPage + "/edit").hidden(dropPage + "/edit")
		c.expectAll(tally{"won": 4}, c.rush(0, 4))
		c.edit(`"limit": 3, "description": "Theirs"`)
		o.post(dropPage+"/edit", append(stale, "title", "Mine", "limit", "1", "description", "Also mine")...).sees(409, `changed this to "Theirs"`, `value="Mine"`)
		o.post(dropPage+"/edit", append(stale, "title", "Mine", "limit", "1", "description", "")...).sees(200, "Done.", "<h1>Mine</h1>", `value="3"`, ">Theirs<")
		c.balanced(6)

		restock := append(o.get(dropPage).hidden(dropPage+"/stock"), "item", "shoe", "add", "5")
		o.post(dropPage+"/stock", restock...).sees(200, "Done.")
		o.post(dropPage+"/stock", restock...).sees(200, "sent already")
		c.balanced(11)
		rig.Await(t, "the history has it", func() bool {
			page := o.get("/admin/history").page
			return strings.Contains(page, "drop description limit") && strings.Contains(page, "API</strong> · Create a sale") && strings.Contains(page, "olga</strong> · Change stock")
		})
	})
}

func TestPricesAreTypedInOrdinaryUnits(t *testing.T) {
	c := start(t, setup{})
	o := c.owner()
	for currency, price := range map[string]struct {
		typed string
		minor int64
	}{"jpy": {"500", 500}, "cny": {"19.99", 1999}, "kwd": {"1.250", 1250}, "usd": {" 1,299.5 ", 129950}} {
		o.post("/admin/new", newSale(currency, "currency", currency, "price", price.typed)...).sees(200, "Done.")
		if got := decode[struct{ Items []struct{ Price int64 } }](c, c.get("/v1/sales/"+currency)).Items[0].Price; got != price.minor {
			t.Errorf("%s %s is %d", currency, price.typed, got)
		}
	}
	for _, bad := range [][2]string{{"JPY", "5.5"}, {"EUR", "19,99"}, {"EUR", "1.250"}, {"KWD", "1,250"}, {"CNY", "-1"}, {"", "5"}} {
		o.post("/admin/new", newSale("bad", "title", "Kept", "currency", bad[0], "price", bad[1])...).sees(422, `value="Kept"`, `value="`+bad[1]+`" aria-invalid`)
	}
	o.post("/admin/new", newSale("jpy")...).sees(422, "This is taken.")
	o.post("/admin/new", newSale("again", "copy", "cny", "currency", "CNY")...).sees(200, "10 of 10 left · CNY 19.99")
}

func TestATimeThatIsSkippedOrRepeatedIsNotGuessed(t *testing.T) {
	c := start(t, setup{})
	o := c.owner()
	berlin := func(local string, more ...string) *operator {
		return o.post("/admin/new", newSale(drop, append(more, "time_zone", "Europe/Berlin", "opens_at", local)...)...)
	}
	berlin("2027-03-28T02:30").sees(422, "does not exist in Europe/Berlin")
	berlin("2027-10-31T02:30").sees(422, "happens twice", `<option value="+02:00">`)
	berlin("2027-10-31T02:30", "opens_at_offset", "+01:00").sees(200, "Done.")
	o.post(dropPage+"/edit", append(o.get(dropPage+"/edit").hidden(dropPage+"/edit"), "title", "New", "opens_at", "2027-10-31T02:30")...).sees(200, "Done.")
	if got := c.get("/v1/sales/drop").Body; !bytes.Contains(got, []byte("2027-10-31T01:30:00Z")) {
		t.Errorf("got %s", got)
	}
}

func TestAPictureIsCheckedAndServed(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		c := start(t, s)
		o := c.owner()
		var picture bytes.Buffer
		rig.Need(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
		largest := picture.String() + strings.Repeat("\x00", 5<<20-picture.Len())
		for _, bad := range []string{`<svg onload="x()"/>`, largest + "x"} {
			o.post("/admin/new", newSale(drop, "picture", bad)...).sees(422, "must be a PNG")
		}
		o.post("/admin/new", newSale(drop, "picture", largest)...).sees(200, "Done.")
		address := regexp.MustCompile(`/pictures/\w+`).FindString(string(c.get("/s/drop").Body))
		if got := c.expect("200", c.get(address)); string(got.Body) != largest || got.Header.Get("Content-Type") != "image/png" {
			t.Errorf("got %d bytes with %v", len(got.Body), got.Header)
		}
	})
}

func TestEveryPageNeedsItsRole(t *testing.T) {
	c := start(t, setup{})
	c.openListed(`"kind": "codes"`, "SECRET-1")
	code := c.enrol("ann")["ann"].Code
	order := c.win("ann")
	o := c.owner()
	nobody, helper := c.visitor(), o.hire("sam")
	open := map[staff.Role][]string{}
	for _, route := range console.Routes() {
		method, path, _ := strings.Cut(strings.NewReplacer("{sale}", drop, "{item}", "shoe", "{order}", order.ID, "{list}", "roster", "{webhook}", "w", "{$}", "").Replace(route.Pattern), " ")
		if nobody.send(method, path, nil, nil); nobody.path != "/admin/sign-in" || route.Needs == "" {
			open[""] = append(open[""], path)
		}
		if helper.send(method, path+"?q=ann", nil, nil); helper.status != http.StatusForbidden && method == http.MethodPost && route.Needs != "" {
			open[staff.Staff] = append(open[staff.Staff], filepath.Base(path))
		}
		if strings.Contains(nobody.page+helper.page, "SECRET") || strings.Contains(nobody.page+helper.page, code) || (route.Needs == staff.Owner) != (helper.status == http.StatusForbidden) {
			t.Errorf("%s gives staff %d, or a secret", route.Pattern, helper.status)
		}
		if method == http.MethodPost && o.send(method, path, http.Header{"Sec-Fetch-Site": {"cross-site"}}, nil).status != http.StatusForbidden {
			t.Errorf("%s takes a post from another site", route.Pattern)
		} else if method == http.MethodGet && route.Needs != "" {
			o.get(path).sees(200)
		}
		if strings.HasSuffix(path, "sign-out") {
			helper.post("/admin/sign-in", "name", "SAM", "password", password).sees(200, "Sign out sam")
		}
	}
	if got := strings.Join(append(open[""], open[staff.Staff]...), " "); got != "/admin/sign-in /admin/sign-in /admin/welcome /admin/welcome /admin/enter sign-out assign swap" {
		t.Errorf("these are open: %s", got)
	}
	o.get(dropPage+"/find?q=ann").sees(200, "SECRET-1", code)
	// A session opens nothing of the API.
	helper.get("/v1/admin/sales").sees(401)
	helper.get("/metrics").sees(401)
}

func TestLinksWorkOnceAndSignInIsThrottled(t *testing.T) {
	onEachLedger(t, func(t *testing.T, s setup) {
		s.nodes = 1
		c := start(t, s)
		spare, err := c.nodes[0].running.SetUpLink(t.Context())
		rig.Need(t, err)
		o := c.owner()
		c.visitor().post(strings.TrimPrefix(spare, c.nodes[0].URL), "name", "eve", "password", password).sees(401, "has been used")
		if again, _ := c.nodes[0].running.SetUpLink(t.Context()); again != "" {
			t.Error("there is a set-up link though there is an owner")
		}
		var hash string
		if rig.Need(t, c.sql().QueryRow(`SELECT hash FROM dibs_users`).Scan(&hash)); !strings.HasPrefix(hash, "$argon2id$") {
			t.Errorf("the password is kept as %s", hash)
		}
		signIn := client.Request{
			Method: http.MethodPost, Path: "/admin/sign-in", Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
			Body: url.Values{"name": {"olga"}, "password": {password}}.Encode(),
		}
		c.nodes[0].HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		if cookie := c.expect("303", c.do(signIn)).Header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly; SameSite=Lax") {
			t.Errorf("the cookie is %s", cookie)
		}
		for range 10 {
			c.visitor().post("/admin/sign-in", "name", "olga", "password", "wrong").sees(401, "do not match")
		}
		c.expect("429", c.do(signIn))

		sam := o.hire("sam")
		o.post("/admin/people/remove", "person", "sam").sees(200, "Remove this person?")
		sam.get("/admin").sees(200, "Sign out sam")
		o.post("/admin/people/remove", "person", "sam", "sure", "yes")
		sam.get("/admin").sees(200, "<h1>Sign in")
		stops(t, `"olga"`, "reset-password", "nobody", "--data", c.storage.Data, "--db", c.storage.DB)
		link := regexp.MustCompile(`http\S+`).FindString(dibs(t, "reset-password", "olga", "--data", c.storage.Data, "--db", c.storage.DB).stdout)
		o.get("/admin").sees(200, "<h1>Sign in")
		o = c.welcomed(link, "olga")
		c.clock.advance(25 * time.Hour)
		o.get("/admin").sees(200, "<h1>Sign in")
	})
}

func TestAnOwnerSeesToRefundsAndWebhooks(t *testing.T) {
	c := start(t, setup{})
	c.openPaid(1)
	o, r := c.owner(), c.receiver()
	r.answerWith(refuse)
	ann := c.win("ann")
	c.lapse()
	bob := c.win("bob")
	o.post(dropPage+"/orders/"+ann.ID+"/confirm", "sure", "yes")
	o.post(dropPage+"/orders/"+bob.ID+"/confirm", "sure", "yes")
	o.post(dropPage+"/orders/"+bob.ID+"/cancel", "sure", "yes", "status", "held").sees(409, "has changed")
	o.get(dropPage+"/refunds").sees(200, ann.ID, "JPY 500")
	o.post(dropPage+"/orders/"+ann.ID+"/cancel", "sure", "yes", "status", "refund_due")
	o.get(dropPage+"/refunds").sees(200, "No refund is due")
	c.failed(r, 1)
	o.get("/admin/checks").sees(200, "Event 1 has failed 1 times")
	o.get(dropPage+"/live").sees(200, "Webhooks: Failing", `"Orders":2`)
	r.answer.Store(nil)
	o.post("/admin/webhooks/" + r.ID + "/resend")
	r.await(t, 1)
}

func TestAnOfficeRunsALockerSaleFromTheBrowser(t *testing.T) {
	t.Parallel()
	b, c := browse(t, ""), start(t, setup{processes: true})
	look := func(name string) {
		b.look("console-"+name, func() {
			before := b.value("document.documentElement.lang")
			b.click("#language")
			rig.Await(t, "the language has changed", func() bool {
				now := b.value("document.readyState == 'complete' && document.documentElement.lang")
				return now != before && len(now) == 2
			})
		})
	}
	download := func(link string) [][]string {
		data, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]int](
			`fetch(document.querySelector('`+link+`').href).then(r => r.arrayBuffer()).then(b => [...new Uint8Array(b)])`, chromedp.EvalAwaitPromise))
		rig.Need(t, err)
		var file bytes.Buffer
		for _, value := range data {
			file.WriteByte(byte(value)) //nolint:gosec // it is one
		}
		book, err := excelize.OpenReader(&file)
		rig.Need(t, err)
		rows, err := book.GetRows("Sheet1")
		rig.Need(t, err)
		return rows
	}
	upload := func(form, path string) {
		path, err := filepath.Abs(path)
		rig.Need(t, err)
		b.do(chromedp.SetUploadFiles(chromedp.CSS(form+" [name=file]"), []string{path}))
	}
	tab := func(name string, texts ...string) {
		b.click(`nav a[href$="/` + name + `"]`)
		b.sees(texts...)
	}

	link := regexp.MustCompile(`http\S+ticket=\w+`)
	rig.Await(t, "the link is printed", func() bool { return link.MatchString(c.nodes[0].process.Log()) })
	b.open(link.FindString(c.nodes[0].process.Log()))
	look("welcome")
	b.write("[name=name]", "Office")
	b.write("[name=password]", password)
	b.click(".primary")
	b.sees("no sales yet")
	b.click("#new")
	b.sees("What is on offer")
	look("new")
	for name, value := range map[string]string{"title": "Library lockers", "id": "lockers", "item_title": "Locker", "time_zone": "Asia/Shanghai"} {
		b.write("[name="+name+"]", value)
	}
	b.click("#save")
	b.sees("This is required.")
	b.write("[name=opens_at]", "2020-03-01T00:00")
	b.click("#save")
	b.sees("Done.", "0 on the list")

	lockers, book := filepath.Join(t.TempDir(), "lockers.xlsx"), excelize.NewFile()
	for i, row := range [][]string{{"柜号", "Floor"}, {"0001", "1"}, {"0002", "2"}, {"0002", "2"}} {
		rig.Need(t, book.SetSheetRow("Sheet1", "A"+string(rune('1'+i)), &row))
	}
	rig.Need(t, book.SaveAs(lockers))
	upload(".units", lockers)
	b.sees("Row 4 repeats row 3", "2 new")
	upload(".roster", "../internal/sheet/testdata/roster-gb18030.csv")
	b.sees("not text in the encoding")
	b.look("console-preview", func() {})
	b.click(".units .import")
	b.sees("2 of 2 left")
	b.value(`(s => { s.value = 'gb18030'; s.dispatchEvent(new Event('change', {bubbles: true})) })(document.querySelector('.roster select'))`)
	b.sees("张三", "4 new")
	b.click(".roster .import")
	b.sees("4 on the list")
	look("lists")

	console, student := b.value("location.href"), download("#links")[3]
	b.open(student[3])
	b.press()
	b.scene("won", "0001")
	b.open(console)
	tab("find", "Assign an order")
	b.write("[name=q]", student[0])
	b.click("#search button")
	b.write(".swap [name=to]", "0002")
	b.click(".swap button")
	b.sees("Done.", "0002 · Floor 2")
	look("find")
	b.click(".cancel")
	b.sees("End this order?")
	b.look("console-ask", func() {})
	b.click(".card .button")
	b.sees("Assign an order")
	tab("lists", "Download the orders")
	if got := strings.Join(download("#results")[1][1:7], " "); got != "9007199254740993 Zoë O'Brien item-1 confirmed 0002 2" {
		t.Errorf("the results have %s", got)
	}

	tab("lockers", "Database: Working")
	b.click("#pause")
	b.sees("Paused", "Resume")
	look("live")
	b.click("#audit")
	b.sees("The books balance.")
	b.look("console-audit", func() {})
	for _, page := range [][2]string{{"edit", "Copy this sale"}, {"people", "Add a person"}, {"history", "Swap a unit"}, {"admin", "1 of 2 left"}, {"checks", "Rehearsal"}} {
		tab(page[0], page[1])
		look(page[0])
	}
	b.write("[name=buyers]", "500")
	b.write("[name=stock]", "50")
	b.click("#rehearse button")
	b.sees("It holds.", "500 people got 50 orders")
	b.look("console-rehearsal", func() {})
	b.click("nav button")
	b.sees("lost your password")
	look("sign-in")
}

func TestAnErasedBuyerIsNowhereInTheLedger(t *testing.T) {
	everywhere(t, func(t *testing.T, s setup) {
		c := start(t, s)
		c.openPaid(3, `"waitlist": `+map[bool]string{true: "true", false: "false"}[s.lanes == 1])
		c.enrol("buyer,name,code\nprivate-1,Private Person,private-code\nprivate-2,,")
		c.expect("204", c.admin(http.MethodDelete, rosterPath+"/private-2", ""))
		for _, who := range []string{"private-1", "private-2", "private-3", "private-4"} {
			if order := c.insist(claimIn(drop, who, "private-key", "")).Answer().Order; order.ID != "" {
				c.act(order.ID, "confirm", `{"payment_ref": "private-payment"}`)
			}
		}
		o := c.owner()
		rig.Await(t, "the history has the removal", func() bool { return strings.Contains(o.get("/admin/history").page, "private-2") })
		o.post(dropPage+"/erase", "sure", "yes").sees(409, "has closed")
		c.edit(`"closes_at": ` + c.clock.in(0))
		before := c.item()
		o.post(dropPage+"/erase", "sure", "yes").sees(200, "Done.")
		c.expect("200", c.admin(http.MethodPost, "/sales/drop/erase", ""))
		c.expect("409 conflict", c.admin(http.MethodPatch, "/sales/drop", `{"closes_at": null}`))
		c.expect("409 conflict", c.do(orderRequest(c.orders()[0].ID, "cancel", "")))
		if c.balanced(0); c.item() != before || len(c.feed()) != 6 {
			t.Errorf("%+v became %+v", before, c.item())
		}

		everything := c.admin(http.MethodGet, "/events", "").Body
		tables := map[rig.Kind]string{
			rig.SQLite:     `SELECT name FROM sqlite_master WHERE type = 'table'`,
			rig.PostgreSQL: `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`, rig.MySQL: `SHOW TABLES`,
		}[s.ledger]
		for _, table := range c.cells(tables) {
			everything = append(everything, strings.Join(c.cells(`SELECT * FROM `+table), " ")...)
		}
		c.stop()
		files, _ := filepath.Glob(c.storage.LedgerPath() + "*")
		for _, name := range files {
			data, err := os.ReadFile(name)
			rig.Need(t, err)
			everything = append(everything, data...)
		}
		if found := regexp.MustCompile(`(?i)private.{0,20}`).Find(everything); found != nil || !bytes.Contains(everything, []byte("olga")) {
			t.Errorf("the ledger still has %q", found)
		}
	})
}

// cells returns every value that a query gives.
func (c *cluster) cells(query string) (all []string) {
	db := c.sql()
	defer func() { _ = db.Close() }()
	rows, err := db.Query(query)
	rig.Need(c.t, err)
	defer func() { _ = rows.Close() }()
	columns, _ := rows.Columns()
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new([]byte)
		}
		rig.Need(c.t, rows.Scan(values...))
		for _, value := range values {
			all = append(all, string(*value.(*[]byte)))
		}
	}
	rig.Need(c.t, rows.Err())
	return all
}
