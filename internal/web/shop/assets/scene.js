// These functions turn what the page knows into what it should say: one scene, with a sentence and a next step.
//
// A scene has a name, which is the message of its headline. It may also have:
//   values  what to fill into the messages
//   advice  the message under the headline, where that is not the scene's own
//   until   the time to count down to
//   button  the message on the button
//   ready   whether the button works
//   signIn  how to sign in: roster, shop or link
const allOrders = () => (state.me && state.me.orders) || []
const liveOrders = () => allOrders().filter(order => order.status === 'confirmed' || order.status === 'held')
const heldOrders = () => allOrders().filter(order => order.status === 'held')
const isUnexpired = order => Date.parse(order.expires_at) > now()
const isInLine = () => Boolean(state.me && state.me.entry)
const awaitsDraw = () => state.me.position === null
const allowanceLeft = () => liveOrders().reduce((left, order) => left - order.quantity, state.sale.limit)
const hasPassed = time => Boolean(time) && now() >= Date.parse(time)

// For a moment, a refusal knows better than a cached status.
function wasJustRefused(code) {
  const { refusal } = state
  return Boolean(refusal) && refusal.code === code && Date.now() - refusal.at < 3000
}

function stockOf(id) {
  const { status, refusal } = state
  const stock = (status && status.items.find(item => item.id === id)) || { available: 0, serving: 0 }
  if (wasJustRefused('sold_out') && refusal.item === id) {
    return { available: 0, may_return: refusal.may_return, serving: stock.serving }
  }
  return stock
}

// phase goes by the server's clock, since the status may be a second old.
function phase() {
  const { status, sale } = state
  if (wasJustRefused('paused')) return 'paused'
  if (wasJustRefused('closed') || status.phase === 'closed' || hasPassed(status.closes_at)) return 'closed'
  if (status.phase === 'paused') return 'paused'
  if (status.phase === 'open' || hasPassed(status.opens_at)) return 'open'
  if (status.phase === 'entry' || hasPassed(sale.entry_opens_at)) return 'entry'
  return 'upcoming'
}

// countdownTo adds to a scene the time that it waits for.
function countdownTo(time, scene) {
  const until = Date.parse(time)
  return Object.assign(scene, { until, values: { time: formatTime(until, state.sale.time_zone) } })
}

// offerScene is for somebody who has nothing yet.
function offerScene(itemID) {
  const { sale, status } = state
  switch (phase()) {
    case 'closed':
      return { name: 'closed' }
    case 'paused':
      return { name: 'paused', button: 'claim' }
    case 'entry':
      return countdownTo(status.opens_at, { name: 'entry', button: 'enter', ready: true })
    case 'upcoming':
      if (sale.entry_opens_at) return countdownTo(sale.entry_opens_at, { name: 'beforeEntry', button: 'enter' })
      return countdownTo(status.opens_at, { name: 'upcoming', button: 'claim' })
    default:
      return openScene(itemID)
  }
}

function openScene(itemID) {
  const { sale } = state
  const stock = stockOf(itemID)
  if (stock.available > 0) return { name: 'open', button: sale.pace ? 'join' : 'claim', ready: true }

  const hasLine = sale.pace || sale.entry_opens_at
  const canWait = sale.waitlist || (hasLine && stock.may_return)
  const stocks = sale.items.map(item => stockOf(item.id))
  const othersAreLeft = stocks.some(other => other.available > 0)
  if (canWait) return { name: othersAreLeft ? 'open' : 'waitlist', button: 'joinList', ready: true }
  if (othersAreLeft) return { name: 'open', button: 'claim', ready: false }
  if (stocks.some(other => other.may_return)) return { name: 'mayReturn', button: 'claim' }
  return { name: 'soldOut' }
}

function lineScene() {
  const { me, sale, status } = state
  if (awaitsDraw()) {
    return hasPassed(status.opens_at) ? { name: 'drawing' } : countdownTo(status.opens_at, { name: 'entered' })
  }
  const stock = stockOf(me.item)
  const ahead = Math.max(0, me.position - stock.serving - 1)
  const values = { place: formatCount(me.position), ahead: formatCount(ahead) }
  if (phase() === 'paused') return { name: 'linePaused', values }
  if (ahead + me.quantity > stock.available) return { name: 'lineForReturns', values }
  if (!sale.pace) return { name: 'line', values }

  values.minutes = Math.ceil((ahead + 1) / sale.pace / 60)
  values.least = values.minutes - 1
  // All items share the pace, so with several the wait can only be longer.
  if (sale.items.length > 1) return { name: 'lineAtLeast', values }
  if (values.minutes > 1) return { name: 'linePaced', values }
  return { name: 'lineSoon', values }
}

function signInMethod() {
  if (state.sale.audience === 'roster') return 'roster'
  return state.sale.sign_in_url ? 'shop' : 'link'
}

// signInScene keeps the offer's headline, and puts signing in where the claim would be.
function signInScene(offer) {
  const method = signInMethod()
  const button = method === 'link' ? null : 'signIn'
  return Object.assign(offer, { signIn: method, advice: method + 'SignIn', button, ready: true })
}

function heldScene() {
  const deadlines = heldOrders().filter(isUnexpired).map(order => Date.parse(order.expires_at))
  if (deadlines.length === 0) return { name: 'lapsed' }
  return { name: 'held', until: Math.min(...deadlines), advice: state.sale.checkout_url ? null : 'heldNoCheckout' }
}

// withClaimAgain adds the button for a further claim to a scene, if the buyer may make one.
function withClaimAgain(offer, scene) {
  if (!offer.ready || allowanceLeft() <= 0) return scene
  return Object.assign(scene, { button: liveOrders().length > 0 ? 'another' : 'again', ready: true })
}

const sceneOfLoss = { expired: 'lapsed', cancelled: 'cancelled', withdrawn: 'left', not_eligible: 'notEligible' }

// lostScene says why the buyer lost. It is null if that reason has passed, and they can simply claim.
function lostScene(offer) {
  const { code } = state.me
  const reasonHasPassed = offer.ready && (code === 'paused' || code === 'not_open')
  if (reasonHasPassed) return null
  const name = sceneOfLoss[code] || 'lost'
  const advice = name === 'lapsed' && offer.ready ? 'lapsedAgain' : null
  return withClaimAgain(offer, { name, advice })
}

// buyerScene says where a buyer stands. It is null if there is nothing to say but the offer.
function buyerScene(offer) {
  const { me, refusal } = state
  if (heldOrders().length > 0) return heldScene()
  if (isInLine()) return lineScene()
  if (liveOrders().length > 0) return withClaimAgain(offer, { name: 'won' })
  if (refusal && refusal.code === 'not_eligible') return { name: 'notEligible' }
  if (me && me.state === 'queued') return { name: 'queued', button: 'claim' }
  if (allOrders().some(order => order.status === 'refund_due')) return withClaimAgain(offer, { name: 'refundDue' })
  if (me && me.state === 'lost' && !refusal) return lostScene(offer)
  return null
}

function chooseScene(itemID) {
  const { status, doing, offline } = state
  if (doing) return { name: doing, button: doing === 'signingIn' ? 'signIn' : 'claim' }
  if (!status) return { name: offline ? 'unreachable' : 'loading' }
  const offer = offerScene(itemID)
  if (!state.saved.token) return signInScene(offer)
  const personal = buyerScene(offer)
  if (personal) return personal
  const usefulOffline = offer.ready || offer.name === 'upcoming'
  return offline && !usefulOffline ? { name: 'unreachable' } : offer
}
