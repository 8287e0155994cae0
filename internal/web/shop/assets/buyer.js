// What the page knows, and everything that it asks of the server.
const storageName = 'dibs-' + settings.sale.id
const state = {
  sale: settings.sale,
  status: null,
  offline: false,
  // saved has the token, whether this buyer has claimed here, and any claim that has no verdict yet.
  saved: readStored(storageName) || {},
  me: null,
  // doing is what is under way: signingIn, sending, queued, busy or offline.
  doing: null,
  problem: null,
  refusal: null,
}
const save = changes => writeStored(storageName, Object.assign(state.saved, changes))

function change(changes) {
  Object.assign(state, changes)
  // The receipt is kept, so that the draw can be checked after the entry has ended.
  const { me } = changes
  if (me && me.entry) save({ receipt: { entry: me.entry, commitment: me.commitment } })
  render()
}

function buyerName() {
  try {
    const base64 = state.saved.token.split('.')[1].replace(/-/g, '+').replace(/_/g, '/')
    const utf8 = atob(base64)
    const claims = JSON.parse(decodeURIComponent(escape(utf8)))
    // As on the server, another letter case counts only where there is no sub.
    const spellings = Object.keys(claims).filter(name => name.toLowerCase() === 'sub')
    return claims.sub || claims[spellings.pop()] || ''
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
  if (reply.status === 401) {
    signOut('tokenEnded')
    return null
  }
  return reply
}

// latestMeRequest numbers the calls of askMe, so that a slow answer cannot replace a newer one.
let latestMeRequest = 0
async function askMe() {
  latestMeRequest++
  const thisRequest = latestMeRequest
  while (state.saved.token && thisRequest === latestMeRequest) {
    const reply = await asBuyer('GET', salePath + '/me')
    if (!reply || thisRequest !== latestMeRequest) return
    if (!shouldRetry(reply)) return change({ me: reply.status === 200 ? reply.body : null })
    await sleep(jitter(reply.retryAfter))
  }
}

async function signIn(buyer, code) {
  change({ doing: 'signingIn', problem: null })
  for (;;) {
    const reply = await request(salePath + '/sign-in', { method: 'POST', body: JSON.stringify({ buyer, code }) })
    if (reply.status === 200) return useToken(reply.body.token)
    if (reply.body.code === 'rate_limited') return change({ doing: null, problem: 'tooManyCodes' })
    if (!shouldRetry(reply)) return change({ doing: null, problem: 'wrongCode' })
    await sleep(jitter(reply.retryAfter))
  }
}

function useToken(token) {
  const before = buyerName()
  save({ token })
  if (buyerName() !== before) save({ claimed: false, claim: null, receipt: null })
  change({ me: null, doing: null, problem: null, refusal: null })
  resume()
}

// linkFields reads what follows the # of a link, whatever a mail or chat program has added to it or escaped in it.
function linkFields(fragment) {
  try {
    const personal = /^k([0-9a-f]+)x([0-9a-f]+)z/i.exec(fragment)
    const fromHex = digits => decodeURIComponent(digits.replace(/../g, '%$&'))
    if (personal) return { buyer: fromHex(personal[1]), code: fromHex(personal[2]) }
    const escapedWhole = /^\w+%3D/i.test(fragment)
    const query = (escapedWhole ? decodeURIComponent(fragment) : fragment).split('?')[0]
    const given = new URLSearchParams(query.replace(/(&|%26)(amp(;|%3B))*(?=(buyer|code|token)=)/gi, '&'))
    const token = /^[\w-]+\.[\w-]+\.[\w-]+/.exec(given.get('token'))
    return { buyer: given.get('buyer') || '', code: given.get('code'), token: token ? token[0] : given.get('token') }
  } catch (unreadable) {
    return {}
  }
}

// readLink takes a token or a personal link out of the address. It never claims, so a link preview does no harm.
function readLink() {
  const { token, buyer, code } = linkFields(location.hash.slice(1))
  if (!token && !code) return false
  if (token) {
    useToken(token)
  } else {
    save({ token: null })
    byId('buyer').value = buyer
    signIn(buyer, code)
  }
  history.replaceState(null, '', location.pathname + location.search)
  return true
}

// resume picks up after a reload. A published page leaves the server alone until there can be something to ask.
function resume() {
  if (!state.saved.token) return
  if (state.saved.claim) {
    sendClaim()
    return
  }
  const hasBegun = state.status && state.status.phase !== 'upcoming'
  if (!settings.statusFile || state.saved.claimed || hasBegun) askMe()
}

// A claim's body is stored as "wish", which is where every release of the page looks for it after a reload.
function claim(body) {
  save({ claimed: true, claim: { key: randomKey(), wish: body } })
  sendClaim()
}

// sendClaim repeats the saved claim, with its key, until there is a verdict.
async function sendClaim() {
  if (state.doing) return
  change({ doing: 'sending', problem: null, refusal: null })
  const pending = state.saved.claim
  const began = Date.now()
  while (pending === state.saved.claim) {
    const reply = await asBuyer('POST', salePath + '/claims', pending)
    if (!reply) return
    const { body } = reply
    const slightlyEarly = body.code === 'not_open' && Date.now() - began < 3000
    if (slightlyEarly) {
      await sleep(jitter(200))
    } else if (shouldRetry(reply) || body.state === 'queued') {
      change({ doing: body.state || (reply.status ? 'busy' : 'offline') })
      await sleep(jitter(reply.retryAfter))
    } else {
      save({ claim: null })
      return applyVerdict(body, pending.wish)
    }
  }
}

// These refusals have a message of their own. The scene explains the others.
const problemOfCode = { not_enough: 'notEnough', invalid: 'badChoice', not_open: 'notYet', not_found: 'gone' }

async function applyVerdict(verdict, claimBody) {
  latestMeRequest++ // An answer about the buyer that is still on its way is older than this verdict.
  const me = Object.assign({ orders: [] }, state.me)
  if (verdict.order) {
    me.state = verdict.state
    me.code = verdict.order.status
    me.orders = me.orders.filter(order => order.id !== verdict.order.id).concat(verdict.order)
    change({ doing: null, me })
  } else if (verdict.state === 'waiting') {
    change({ doing: null, me: Object.assign(me, verdict, claimBody) })
  } else if (verdict.code === 'limit_reached' || verdict.code === 'conflict') {
    await askMe() // Another tab or phone was quicker.
    const sceneExplains = isInLine() || allowanceLeft() <= 0
    change({ doing: null, problem: sceneExplains ? null : 'overLimit' })
  } else {
    const refusal = Object.assign({ at: Date.now(), item: claimBody.item }, verdict)
    change({ doing: null, problem: problemOfCode[verdict.code] || null, refusal })
  }
}

// undo gives an order back, or leaves the line.
async function undo(method, url) {
  const reply = await asBuyer(method, url)
  if (reply) {
    const succeeded = reply.status >= 200 && reply.status < 300
    change({ problem: succeeded ? null : 'notDone' })
  }
  await askMe()
}

// publisherGone says that the status file is no longer kept current, so the API is asked instead.
let publisherGone = false

async function readStatus() {
  const file = !publisherGone && settings.statusFile
  if (clockNeedsSync && !file) {
    const time = await request(settings.api + '/v1/time')
    syncClock(Date.parse(time.body.now))
  }
  const reply = await request(file || salePath + '/status', { cache: file ? 'no-store' : 'default' })
  const status = reply.body
  const fileIsStale = file && reply.date - Date.parse(status.now) > 10000
  if (fileIsStale) {
    publisherGone = true
    clockNeedsSync = true
    return readStatus()
  }
  if (reply.status === 404) return change({ problem: 'gone', offline: true })
  if (file) syncClock(Date.parse(status.now))
  if (reply.status !== 200 || clockOffset === null) return change({ offline: true })
  applyStatus(status, file)
}

// applyStatus shows a new status, and asks for whatever else may have changed with it.
function applyStatus(status, published) {
  const before = state.status
  change({ status, offline: false })

  const resumeWaitedForStatus = !before && settings.statusFile
  if (resumeWaitedForStatus && !state.me && !state.doing) resume()

  const itemsChanged = status.items.length !== state.sale.items.length
  const edited = before && before.revision !== status.revision
  if (itemsChanged || edited) setTimeout(readSale, jitter(1200), published)

  const progress = of => JSON.stringify([of.phase, of.drawn, of.items])
  const moved = !before || progress(before) !== progress(status)
  if (moved && isInLine() && mayHaveNews() && !askTimer) {
    // After a draw everybody asks, so they spread out.
    const spread = awaitsDraw() ? 5000 : 500
    askTimer = setTimeout(askAgain, Math.random() * spread)
  }
}

// readSale takes in an edit, from the page itself where that is published.
async function readSale(published) {
  try {
    const response = await fetch(published ? location.pathname : salePath, { cache: 'no-cache' })
    const text = await response.text()
    const sale = published ? saleInPage(text) : JSON.parse(text)
    if (sale.items) change({ sale })
  } catch (unreadable) {
    // The old terms stay until the next edit or reload.
  }
}

function saleInPage(html) {
  const page = new DOMParser().parseFromString(html, 'text/html')
  return JSON.parse(page.getElementById('settings').textContent).sale
}

// mayHaveNews says whether a buyer in the line should ask. The others only watch the status, which a cache can serve.
function mayHaveNews() {
  const { me, sale, status } = state
  if (awaitsDraw()) return status.drawn
  const stock = stockOf(me.item)
  const isNext = me.position <= stock.serving + 1
  const cannotWin = stock.available < me.quantity && !sale.waitlist && !stock.may_return
  return status.phase === 'closed' || isNext || cannotWin
}

let askedAt = Date.now()
let askTimer = null

function askAgain() {
  askTimer = null
  askedAt = Date.now()
  askMe()
}

// askInterval is how long the page can go without asking about its buyer, when the status would not show their news.
function askInterval() {
  const { me, status } = state
  if (!me || !status) return Infinity
  if (me.state === 'queued' || heldOrders().length > 0) return 5000
  if (!isInLine()) return Infinity
  if (awaitsDraw()) return status.drawn ? 10000 : Infinity
  // One who was passed over can be served, and one who asks for several can lose, with no change to the status.
  const passedOver = me.position <= stockOf(me.item).serving
  if (passedOver) return 5000
  return me.quantity > 1 ? 120000 : Infinity
}

async function pollStatus() {
  for (;;) {
    const untilOpening = state.status ? Date.parse(state.status.opens_at) - now() : -1
    // The button opens by the clock, so the last seconds need no request.
    const worthAsking = untilOpening < 0 || untilOpening > 3000
    if (!state.status || (worthAsking && !document.hidden)) {
      await readStatus()
      if (!askTimer && Date.now() - askedAt > askInterval()) askAgain()
    }
    await sleep(jitter(untilOpening > 600000 ? 4000 : 1500))
  }
}
