// What the page knows, and everything that it asks of the server.
const storageName = 'dibs-' + settings.sale.id
const state = {
  sale: settings.sale,
  status: null,
  offline: false,
  // saved has the token, whether this buyer has claimed here, and any claim that has no verdict yet.
  saved: recall(storageName) || {},
  me: null,
  // doing is what is under way: signingIn, sending, queued, busy or offline.
  doing: null,
  problem: null,
  refusal: null,
}
const save = changes => keep(storageName, Object.assign(state.saved, changes))

function change(changes) {
  Object.assign(state, changes)
  // The receipt is kept, so that the draw can be checked after the entry has ended.
  if (changes.me && changes.me.entry) save({ receipt: { entry: changes.me.entry, commitment: changes.me.commitment } })
  draw()
}

function buyerName() {
  try {
    return JSON.parse(decodeURIComponent(escape(atob(state.saved.token.split('.')[1].replace(/-/g, '+').replace(/_/g, '/'))))).sub
  } catch (unreadable) {
    return ''
  }
}

function signOut(problem) {
  save({ token: null, claimed: false, claim: null, receipt: null })
  change({ me: null, doing: null, refusal: null, problem })
}

// asBuyer returns null if the token was refused, or the buyer has changed meanwhile.
async function asBuyer(method, url, claim) {
  const token = state.saved.token
  const headers = { Authorization: 'Bearer ' + token }
  if (claim) headers['Idempotency-Key'] = claim.key
  const reply = await request(url, { method, headers, body: claim && JSON.stringify(claim.wish) })
  if (token !== state.saved.token) return null
  if (reply.status === 401) signOut('tokenEnded')
  return reply.status === 401 ? null : reply
}

let asked = 0
async function askMe() {
  for (const mine = ++asked; state.saved.token && mine === asked;) {
    const reply = await asBuyer('GET', salePath + '/me')
    if (!reply || mine !== asked) return
    if (!undecided(reply)) return change({ me: reply.status === 200 ? reply.body : null })
    await sleep(jitter(reply.wait))
  }
}

async function signIn(buyer, code) {
  change({ doing: 'signingIn', problem: null })
  for (;;) {
    const reply = await request(salePath + '/sign-in', { method: 'POST', body: JSON.stringify({ buyer, code }) })
    if (reply.status === 200) return useToken(reply.body.token)
    if (reply.body.code === 'rate_limited') return change({ doing: null, problem: 'tooManyCodes' })
    if (!undecided(reply)) return change({ doing: null, problem: 'wrongCode' })
    await sleep(jitter(reply.wait))
  }
}

function useToken(token) {
  const before = buyerName()
  save({ token })
  if (buyerName() !== before) save({ claimed: false, claim: null, receipt: null })
  change({ me: null, doing: null, problem: null, refusal: null })
  resume()
}

// readLink takes a token or a personal link out of the address. It never claims, so a link preview does no harm.
function readLink() {
  const given = new URLSearchParams(location.hash.slice(1))
  if (!given.get('token') && !given.get('code')) return false
  if (given.get('token')) {
    useToken(given.get('token'))
  } else {
    save({ token: null })
    byId('buyer').value = given.get('buyer') || ''
    signIn(byId('buyer').value, given.get('code'))
  }
  history.replaceState(null, '', location.pathname + location.search)
  return true
}

// resume picks up after a reload. A published page leaves the server alone until there can be something to ask.
function resume() {
  if (!state.saved.token) return
  if (state.saved.claim) send()
  else if (!settings.statusFile || state.saved.claimed || (state.status && state.status.phase !== 'upcoming')) askMe()
}

function claim(wish) {
  save({ claimed: true, claim: { key: randomKey(), wish } })
  send()
}

// send repeats the saved claim, with its key, until there is a verdict.
async function send() {
  if (state.doing) return
  change({ doing: 'sending', problem: null, refusal: null })
  for (const mine = state.saved.claim, began = Date.now(); mine === state.saved.claim;) {
    const reply = await asBuyer('POST', salePath + '/claims', mine)
    if (!reply) return
    const { body } = reply
    if (body.code === 'not_open' && Date.now() - began < 3000) {
      await sleep(jitter(200))
    } else if (undecided(reply) || body.state === 'queued') {
      change({ doing: body.state || (reply.status ? 'busy' : 'offline') })
      await sleep(jitter(reply.wait))
    } else {
      save({ claim: null })
      return hear(body, mine.wish)
    }
  }
}

async function hear(verdict, wish) {
  asked++
  const me = Object.assign({ orders: [] }, state.me)
  if (verdict.order) {
    Object.assign(me, { state: verdict.state, code: verdict.order.status, orders: me.orders.filter(o => o.id !== verdict.order.id).concat(verdict.order) })
  } else if (verdict.state === 'waiting') {
    Object.assign(me, verdict, wish)
  } else if (verdict.code === 'limit_reached' || verdict.code === 'conflict') {
    await askMe() // another tab or phone was quicker
    return change({ doing: null, problem: waiting() || room() <= 0 ? null : 'overLimit' })
  } else {
    const problem = { not_enough: 'notEnough', invalid: 'badChoice', not_open: 'notYet', not_found: 'gone' }[verdict.code] || null
    return change({ doing: null, problem, refusal: Object.assign({ at: Date.now(), item: wish.item }, verdict) })
  }
  change({ doing: null, me })
}

// undo gives an order back, or leaves the line.
async function undo(method, url) {
  const reply = await asBuyer(method, url)
  if (reply) change({ problem: reply.status >= 200 && reply.status < 300 ? null : 'notDone' })
  await askMe()
}

// publisherGone says that the status file is no longer kept current, so the API is asked instead.
let publisherGone = false
async function readStatus() {
  const file = !publisherGone && settings.statusFile
  if (offsetInDoubt && !file) readClock(Date.parse((await request(settings.api + '/v1/time')).body.now))
  const reply = await request(file || salePath + '/status', { cache: file ? 'no-store' : 'default' })
  const status = reply.body
  if (file && reply.date - Date.parse(status.now) > 10000) {
    publisherGone = offsetInDoubt = true
    return readStatus()
  }
  if (reply.status === 404) return change({ problem: 'gone', offline: true })
  if (file) readClock(Date.parse(status.now))
  if (reply.status !== 200 || offset === null) return change({ offline: true })
  const before = state.status
  change({ status, offline: false })
  if (!before && settings.statusFile && !state.me && !state.doing) resume()
  if (status.items.length !== state.sale.items.length || (before && before.revision !== status.revision)) setTimeout(readSale, jitter(1200), file)
  const moved = JSON.stringify(before && [before.phase, before.drawn, before.items]) !== JSON.stringify([status.phase, status.drawn, status.items])
  // After a draw everybody asks, so they spread out.
  if (moved && waiting() && turnIsNear() && !due) due = setTimeout(askAgain, Math.random() * (state.me.position === null ? 5000 : 500))
}

// readSale takes in an edit, from the page itself where that is published.
async function readSale(published) {
  try {
    const text = await (await fetch(published ? location.pathname : salePath, { cache: 'no-cache' })).text()
    const page = published && JSON.parse(new DOMParser().parseFromString(text, 'text/html').getElementById('settings').textContent)
    const sale = published ? page.sale : JSON.parse(text)
    if (sale.items) change({ sale })
  } catch (unreadable) {} // the old terms stay until the next edit or reload
}

// turnIsNear says whether a buyer in the line may have news. The others only watch the status, which a cache can serve.
function turnIsNear() {
  const item = stockOf(state.me.item)
  if (state.me.position === null) return state.status.drawn
  return state.status.phase === 'closed' || state.me.position <= item.serving + 1 || (item.available < state.me.quantity && !state.sale.waitlist && !item.may_return)
}

let askedAt = Date.now()
let due = null
function askAgain() {
  due = null
  askedAt = Date.now()
  askMe()
}

// patience is how long the page can go without asking about its buyer, when the status would not show their news.
function patience() {
  if (!state.me || !state.status) return Infinity
  if (state.me.state === 'queued' || held().length > 0) return 5000
  if (!waiting()) return Infinity
  if (state.me.position === null) return state.status.drawn ? 10000 : Infinity
  const item = stockOf(state.me.item)
  // One who was passed over can be served, and one who asks for several can lose, with no change to the status.
  return state.me.position <= item.serving ? 5000 : state.me.quantity > 1 ? 120000 : Infinity
}

async function watch() {
  for (;;) {
    const toOpening = state.status ? Date.parse(state.status.opens_at) - now() : -1
    // The button opens by the clock, so the last seconds need no request.
    if (!state.status || (!document.hidden && (toOpening < 0 || toOpening > 3000))) {
      await readStatus()
      if (!due && Date.now() - askedAt > patience()) askAgain()
    }
    await sleep(jitter(toOpening > 600000 ? 4000 : 1500))
  }
}
