// The page's state machine. sceneOf is a pure function from the facts to one scene: a sentence and a next step.
// What only a ranked sale needs is in ranked.js.
//
// The facts are:
//   now          the server's time
//   sale, status, me   as the API gave them last; the last two are null until then
//   signedIn     whether there is a token, and tokenEnds when that expires
//   way          the way to sign in that the buyer asked for, and mailed where and when a code was mailed
//   claimed      whether this browser has claimed for this buyer
//   asking       how the last question about the buyer went: null, pending or failed
//   offline      whether the last read of the status failed
//   doing        what is under way, such as sending
//   picked       the id of the item that the buyer chose, or null
//   ranking      in a ranked sale, the ids that they chose, best first, and submitted those of their last claim
//   wantsMore    whether a buyer who has an order has asked to claim again
//   hasReturned  whether the buyer has just come back from paying
//   refusal      the last claim's, with its items and time, or null
//
// A scene has a name, which is the message of its headline. It may also have:
//   advice       the message under the headline, where that is not the scene's own
//   values       what to fill into the messages
//   note         a message that adds to the advice
//   until        the time to count down to, clock its label, and since the earliest that it can be now
//   button       the message on the button, and ready whether that works
//   choosing     whether an item can be chosen
//   signIn       the step of signing in: roster, email, mailed, oidc, cas, wechat, shop, guest or link
//   otherWays    the ways to sign in that can be taken instead
//   warning      a message about what may go wrong later, and problem one about what is wrong now
//   offersMore   whether the buyer may ask to claim again
const ordersOf = facts => (facts.me && facts.me.orders) || []
const isLive = order => order.status === 'confirmed' || order.status === 'held'
const hasPassed = (facts, time) => Boolean(time) && facts.now >= Date.parse(time)
const isInLine = facts => Boolean(facts.me && facts.me.entry)
const awaitsDraw = facts => facts.me.position === null
const hasProviders = sale => Boolean(sale.payment && sale.payment.length)
const hasLine = sale => Boolean(sale.pace || sale.entry_opens_at)

// The server names each item. One of an earlier release sends only the title, and an unknown item has only its id.
const titleOf = item => item.display_name || item.title || item.id

// allowanceLeft is what the sale's limit leaves the buyer, and an item's own if one is given.
function allowanceLeft(facts, item) {
  const live = ordersOf(facts).filter(isLive)
  const leftOf = (limit, orders) => orders.reduce((left, order) => left - order.quantity, limit)
  const ofItem = item && item.limit ? leftOf(item.limit, live.filter(order => order.item === item.id)) : Infinity
  return Math.min(leftOf(facts.sale.limit, live), ofItem)
}

// The buyer's items and opening are worked out from their groups. So they follow an edit of the sale, which
// eligible.items and eligible.opens_at would do only if the whole crowd asked again.
const eligibleOf = facts => facts.me && facts.me.eligible
const groupsOf = facts => facts.sale.groups.filter(group => ((eligibleOf(facts) || {}).groups || []).includes(group.id))

// itemsFor lists what the buyer may have. Until that is known, it is everything.
function itemsFor(facts) {
  const groups = groupsOf(facts)
  const isForThem = item => item.groups.length === 0 || groups.some(group => item.groups.includes(group.id))
  return facts.sale.items.filter(item => !eligibleOf(facts) || isForThem(item))
}

// earliest is Infinity if there are no times. It skips those that are null.
const earliest = times => Math.min(...times.filter(Boolean).map(time => Date.parse(time)))
const openingOf = facts => earliest(groupsOf(facts).map(group => group.opens_at).concat(facts.status.opens_at))

function slotOf(facts, item) {
  if (hasPassed(facts, item.closes_at)) return 'closed'
  return item.opens_at && !hasPassed(facts, item.opens_at) ? 'upcoming' : 'open'
}

// chosenItems is never a guess, so nothing is claimed that the buyer did not choose. The best is first.
function chosenItems(facts) {
  const items = itemsFor(facts)
  if (items.length === 1) return items
  const ids = facts.sale.ranked ? facts.ranking || [] : [facts.picked]
  return ids.map(id => items.find(item => item.id === id)).filter(Boolean)
}

// Until the buyer has chosen, any item may be the one.
function wantedItems(facts) {
  const chosen = chosenItems(facts)
  return chosen.length > 0 ? chosen : itemsFor(facts)
}

const mostToClaim = facts => Math.max(...wantedItems(facts).map(item => allowanceLeft(facts, item)))

// stillPossible leaves out the items whose slot has closed, and those of which the buyer has their limit.
const stillPossible = (facts, items) => items.filter(item => slotOf(facts, item) !== 'closed' && allowanceLeft(facts, item) > 0)

// For a moment, a refusal knows better than a cached status.
function wasJustRefused(facts, code) {
  const { refusal } = facts
  return Boolean(refusal) && refusal.code === code && facts.now - refusal.at < 3000
}

function stockOf(facts, id) {
  const { status, refusal } = facts
  const stock = Object.assign({ available: 0, serving: 0 }, status && status.items.find(item => item.id === id))
  if (wasJustRefused(facts, 'sold_out') && refusal.items.includes(id)) {
    Object.assign(stock, { available: 0, may_return: refusal.may_return })
    if (Date.parse(stock.next_release_at) <= refusal.at) stock.next_release_at = refusal.next_release_at
  }
  // A release is on sale from its instant, which a cached status does not show yet.
  if (hasPassed(facts, stock.next_release_at)) {
    Object.assign(stock, { available: stock.available || 1, justReleased: true, next_release_at: null })
  }
  return stock
}

// phaseOf is the buyer's own. It goes by the server's clock, since the status may be a second old.
function phaseOf(facts) {
  const { status, sale } = facts
  const wasToldClosed = wasJustRefused(facts, 'closed') && !sale.items.some(item => item.closes_at)
  if (wasToldClosed || status.phase === 'closed' || hasPassed(facts, status.closes_at)) return 'closed'
  if (wasJustRefused(facts, 'paused') || status.phase === 'paused') return 'paused'
  if (status.phase === 'open' || facts.now >= openingOf(facts)) return 'open'
  if (status.phase === 'entry' || hasPassed(facts, sale.entry_opens_at)) return 'entry'
  return 'upcoming'
}

function awaitsBeacon(facts) {
  const { status, sale } = facts
  if (!status || !sale.beacon) return false
  return status.awaits_beacon || (!status.drawn && hasPassed(facts, status.opens_at))
}

// countdownTo adds to a scene the time that it waits for.
function countdownTo(time, clock, scene) {
  const until = new Date(time).getTime()
  return Object.assign(scene, { until, clock, values: Object.assign({ time: until }, scene.values) })
}

// offerScene is for somebody who has nothing yet.
function offerScene(facts) {
  const { sale, status } = facts
  const phase = phaseOf(facts)
  const waiting = { choosing: true, button: 'claim' }
  if (phase === 'closed' || stillPossible(facts, itemsFor(facts)).length === 0) return { name: 'closed' }
  if (phase === 'paused') return Object.assign({ name: 'paused' }, waiting)
  if (phase === 'entry') {
    const advice = sale.groups.some(group => group.priority > 0) ? 'entryByPriority' : null
    return countdownTo(status.opens_at, 'entryEndsIn', { name: 'entry', advice, button: 'enter', ready: true, choosing: true })
  }
  if (phase === 'upcoming' && sale.entry_opens_at) {
    return countdownTo(sale.entry_opens_at, 'entryOpensIn', { name: 'beforeEntry', button: 'enter', choosing: true })
  }
  if (awaitsBeacon(facts)) return { name: 'beacon', advice: 'beaconLate', button: 'join', ready: true, choosing: true }

  const wanted = stillPossible(facts, wantedItems(facts))
  if (wanted.length === 0) return Object.assign({ name: 'slotClosed' }, waiting)
  const opening = phase === 'open' ? 0 : openingOf(facts)
  const start = Math.min(...wanted.map(item => Math.max(opening, Date.parse(item.opens_at) || 0)))
  if (facts.now >= start) return openScene(facts, wanted)
  const mayBeEarlier = !eligibleOf(facts) && earliest(sale.groups.map(group => group.opens_at)) < opening
  const clock = phase === 'open' ? 'slotOpensIn' : 'opensIn'
  return countdownTo(start, clock, Object.assign({ name: 'upcoming', note: mayBeEarlier && 'groupsEarlier' }, waiting))
}

// supplyOf sums up some items: whether any is on sale, may come back from a hold, or comes at a later time.
function supplyOf(facts, items) {
  const isOpen = item => slotOf(facts, item) === 'open'
  const stocks = items.filter(isOpen).map(item => stockOf(facts, item.id))
  const openings = items.filter(item => !isOpen(item)).map(item => item.opens_at)
  const releaseAt = earliest(stocks.map(stock => stock.next_release_at))
  return {
    isLeft: stocks.some(stock => stock.available > 0),
    // Before a release, may_return does not tell whether anything is held.
    mayReturn: stocks.some(stock => stock.may_return && !stock.next_release_at),
    releaseAt,
    moreAt: Math.min(releaseAt, earliest(openings)),
  }
}

function openScene(facts, items) {
  const { sale } = facts
  const chosen = chosenItems(facts)
  const wanted = supplyOf(facts, items)
  const all = supplyOf(facts, stillPossible(facts, itemsFor(facts)))
  const choosing = true
  if (wanted.isLeft) {
    const howToChoose = sale.ranked ? 'rankedChoose' : 'chooseAdvice'
    const button = sale.pace ? 'join' : 'claim'
    return { name: 'open', advice: chosen.length > 0 ? null : howToChoose, button, ready: true, choosing }
  }
  const canWait = sale.waitlist || (hasLine(sale) && wanted.mayReturn)
  const next = canWait ? { button: 'joinList', ready: true, choosing } : { button: 'claim', choosing }
  if (wanted.moreAt < Infinity) {
    let advice = all.isLeft ? 'waitOrChoose' : null
    if (canWait) advice = wanted.moreAt === wanted.releaseAt ? 'listBeforeRelease' : 'choiceWaitlist'
    return countdownTo(wanted.moreAt, 'moreIn', Object.assign({ name: 'moreLater', advice }, next))
  }
  if (all.isLeft || all.moreAt < Infinity) {
    let advice = all.isLeft ? null : 'othersLater'
    if (wanted.mayReturn) advice = 'choiceMayReturn'
    if (canWait) advice = 'choiceWaitlist'
    const values = { item: titleOf(items[0]) }
    return Object.assign({ name: items.length > 1 ? 'rankedGone' : 'choiceGone', advice, values }, next)
  }
  if (canWait) return Object.assign({ name: 'waitlist' }, next)
  return all.mayReturn ? Object.assign({ name: 'mayReturn' }, next) : { name: 'soldOut' }
}

function lineScene(facts) {
  const { me, sale, status } = facts
  if (awaitsDraw(facts)) {
    if (awaitsBeacon(facts)) return { name: 'beacon' }
    if (hasPassed(facts, status.opens_at)) return { name: 'drawing' }
    const entered = { name: 'entered', advice: sale.beacon ? 'beaconEntered' : null, note: sale.ranked ? 'rankedEntered' : null }
    return countdownTo(status.opens_at, 'entryEndsIn', entered)
  }
  if (sale.ranked) return rankedLineScene(facts)
  const stock = stockOf(facts, me.item)
  const ahead = Math.max(0, me.position - stock.serving - 1)
  const values = { place: me.position, ahead, minutes: sale.pace ? Math.ceil((ahead + 1) / sale.pace / 60) : 0 }
  if (phaseOf(facts) === 'paused') return { name: 'linePaused', values }
  if (ahead + me.quantity > stock.available && !stock.justReleased) {
    const scene = { name: 'lineForReturns', values }
    if (!stock.next_release_at) return scene
    return countdownTo(stock.next_release_at, 'moreIn', Object.assign(scene, { advice: 'lineForRelease' }))
  }
  if (!sale.pace) return { name: 'line', values }
  // All items share the pace, so with several the wait can only be longer.
  if (sale.items.length > 1) return { name: 'lineAtLeast', values }
  if (values.minutes > 1) return { name: 'linePaced', values }
  return { name: 'lineSoon', values }
}

// waysOf lists the sale's ways to sign in, with the one that is least work first.
function waysOf(sale) {
  const offered = ['guest', 'wechat', 'oidc', 'cas', 'email', 'code'].filter(way => sale.sign_in.includes(way))
  return offered.map(way => (way === 'code' ? 'roster' : way)).concat(sale.sign_in_url ? ['shop'] : [])
}

const buttonOfStep = { link: null, guest: null, email: 'sendCode' }
const mailWindowMinutes = 15

// signInScene keeps the offer's headline, and puts signing in where the claim would be.
function signInScene(facts, offer) {
  const { mailed, sale } = facts
  const ways = waysOf(sale)
  const awaitsMail = ways.includes('email') && mailed && facts.now - mailed.at < mailWindowMinutes * 60000
  const chosen = ways.includes(facts.way) ? facts.way : ways[0] || 'link'
  const step = awaitsMail ? 'mailed' : chosen
  const button = step in buttonOfStep ? buttonOfStep[step] : 'signIn'
  Object.assign(offer, { signIn: step, advice: step + 'SignIn', button, ready: Boolean(button) })
  offer.otherWays = ways.filter(way => way !== step)
  if (step === 'email' && sale.email_domains.length > 0) offer.advice = 'emailAtDomains'
  if (!awaitsMail) return offer
  if (sale.audience === 'roster') offer.advice = 'mailedIfListed'
  offer.values = Object.assign({ email: mailed.email }, offer.values)
  return Object.assign(offer, { note: 'threeMails', warning: mailed.delayed ? 'mailDelayed' : null })
}

function heldScene(facts, holds) {
  const first = holds.reduce((a, b) => (a.expires_at <= b.expires_at ? a : b))
  const canPayHere = facts.sale.checkout_url || hasProviders(facts.sale)
  const isConfirming = facts.hasReturned && holds.some(order => order.paying)
  return {
    name: isConfirming ? 'paymentConfirming' : 'held',
    advice: canPayHere ? null : 'heldNoCheckout',
    until: Date.parse(first.expires_at),
    clock: 'payIn',
    since: Date.parse(first.created_at),
  }
}

// withClaim puts an offer's button and countdown under another headline.
function withClaim(offer, wordForClaim, scene) {
  if (offer.until && !scene.until) countdownTo(offer.until, offer.clock, scene)
  const button = offer.button === 'claim' ? wordForClaim : offer.button
  return Object.assign(scene, { button: button || wordForClaim, ready: offer.ready, choosing: true })
}

// withMore makes a further claim a step of its own, so that a double tap cannot take it.
function withMore(facts, offer, scene) {
  if (facts.sale.ranked) noteWhichChoice(facts, scene)
  // What the buyer chose last may be over, while something else is not.
  const ofAnything = offerScene(Object.assign({}, facts, { picked: null, ranking: null }))
  // Without all of the buyer's orders, what is left of their limit is unknown.
  const couldClaim = eligibleOf(facts) && (ofAnything.ready || ofAnything.until)
  if (!couldClaim || isInLine(facts)) return scene
  scene.offersMore = true
  return facts.wantsMore ? withClaim(offer, 'another', scene) : scene
}

const whyNoRetry = { closed: 'nowClosed', paused: 'nowPaused', soldOut: 'nowSoldOut', mayReturn: 'nowSoldOut' }

// withRetry lets a buyer who has nothing claim again, or says why they cannot.
function withRetry(offer, scene) {
  const warning = whyNoRetry[offer.name]
  return warning ? Object.assign(scene, { warning }) : withClaim(offer, 'again', scene)
}

const sceneOfLoss = { expired: 'lapsed', cancelled: 'cancelled', withdrawn: 'left' }

// lostScene says why the buyer lost. It is null where the offer says that better.
function lostScene(facts, offer) {
  const { code, draw } = facts.me
  if (['paused', 'not_open', 'not_eligible', 'limit_reached'].includes(code)) return null
  const name = sceneOfLoss[code] || 'lost'
  let advice = null
  if (name === 'lapsed' && offer.ready) advice = 'lapsedAgain'
  if (name === 'lost' && draw && draw.position) advice = facts.sale.ranked ? 'rankedLost' : 'lostDraw'
  return withRetry(offer, { name, advice, values: { place: draw && draw.position } })
}

// unknownScene is for a buyer whose standing has been asked for, and has not come.
function unknownScene(facts, offer) {
  // A first claim is safe to make, so a slow answer must not cost a buyer the opening.
  const offerIsTrue = !facts.claimed && (offer.ready || offer.until)
  if (offerIsTrue) return offer
  return facts.asking === 'failed' ? { name: 'retrying' } : { name: 'checking' }
}

// buyerScene says where a buyer stands. It is null if there is nothing to say but the offer.
function buyerScene(facts, offer) {
  const { me, refusal } = facts
  if (!me) return facts.asking ? unknownScene(facts, offer) : null
  const orders = ordersOf(facts)
  const withStatus = status => orders.filter(order => order.status === status)
  const holds = withStatus('held').filter(order => !hasPassed(facts, order.expires_at))
  if (holds.length > 0) return withMore(facts, offer, heldScene(facts, holds))
  if (isInLine(facts)) return lineScene(facts)
  if (withStatus('confirmed').length > 0) return withMore(facts, offer, { name: 'won' })
  if (hasProviders(facts.sale) && withStatus('held').some(order => order.paying)) return { name: 'paymentClosing' }
  if (withStatus('held').length > 0) return { name: 'lapsed' }
  if (me.state === 'queued') return { name: 'queued', button: 'claim' }
  if (withStatus('refund_due').length > 0) return withRetry(offer, { name: 'refundDue' })
  if (itemsFor(facts).length === 0) return { name: 'notInGroup' }
  if (me.eligible && me.eligible.items.length === 0) return { name: 'notEligible' }
  if (me.state === 'lost' && !refusal) return lostScene(facts, offer)
  return null
}

function mainScene(facts) {
  const { status, doing, offline } = facts
  if (doing === 'undoing') return { name: 'undoing' }
  if (doing) return { name: doing, button: { signingIn: 'signIn', mailing: 'sendCode' }[doing] || 'claim' }
  if (!status) return offline ? { name: 'unreachable' } : { name: 'loading' }
  const offer = offerScene(facts)
  if (!facts.signedIn) return signInScene(facts, offer)
  const personal = buyerScene(facts, offer)
  if (personal) return personal
  const usefulOffline = offer.ready || offer.name === 'upcoming' || offer.name === 'moreLater'
  return offline && !usefulOffline ? { name: 'unreachable' } : offer
}

function warningOf(facts, scene) {
  if (!facts.signedIn || scene.warning) return scene.warning
  const waitsToClaim = scene.name === 'upcoming' || scene.name === 'beforeEntry'
  if (waitsToClaim && facts.tokenEnds < scene.until) return 'tokenEndsEarly'
  const waitsForTurn = isInLine(facts) || ['enter', 'join', 'joinList'].includes(scene.button)
  return waitsForTurn && facts.sale.hold_seconds > 0 && !facts.doing ? 'turnCanBeMissed' : null
}

// These refusals have a message of their own. The scene explains the others.
const problemOfCode = {
  sold_out: 'missed', not_enough: 'notEnough', invalid: 'badChoice', not_found: 'gone',
  limit_reached: 'overLimit', conflict: 'claimedElsewhere', key_reused: 'claimedElsewhere',
}

function problemOf(facts, scene) {
  if (facts.doing || ['unreachable', 'retrying'].includes(scene.name)) return null
  if (facts.offline) return 'stale'
  if (facts.asking === 'failed') return 'meStale'
  if (!facts.refusal || scene.name === 'closed') return null
  if (facts.refusal.code === 'not_eligible') return scene.choosing ? 'notForYou' : null
  if (facts.refusal.code === 'not_open') return scene.until ? 'notYet' : null
  return problemOfCode[facts.refusal.code] || null
}

function sceneOf(facts) {
  const scene = mainScene(facts)
  return Object.assign(scene, { warning: warningOf(facts, scene), problem: problemOf(facts, scene) })
}

// orderInterval is how often a page asks about an order, which the operator or a payment may change at any time.
const orderInterval = 3000

const hasSlotClosed = (facts, id) => facts.sale.items.some(item => item.id === id && slotOf(facts, item) === 'closed')

// askInterval is how long the page can go without asking about its buyer. The waiting crowd never asks.
function askInterval(facts) {
  const { me, status } = facts
  if (!me || !status) return Infinity
  if (facts.hasReturned && ordersOf(facts).some(order => order.paying)) return 1000
  if (me.state === 'queued' || ordersOf(facts).some(isLive)) return orderInterval
  // A late payment can still change an order that has ended.
  const forOrders = ordersOf(facts).length > 0 ? 2 * orderInterval : Infinity
  if (!isInLine(facts)) return forOrders
  if (awaitsDraw(facts)) return status.drawn ? 10000 : forOrders
  if (facts.sale.ranked) return Math.min(forOrders, rankedAskInterval(facts))
  // One who was passed over can be served, and one who asks for several can lose, with no change to the status.
  const passedOver = me.position <= stockOf(facts, me.item).serving
  if (passedOver || hasSlotClosed(facts, me.item)) return 5000
  return Math.min(forOrders, me.quantity > 1 ? 120000 : Infinity)
}

// mayHaveNews says whether a change of the status concerns a buyer in the line. There may be no status before it.
function mayHaveNews(facts, before) {
  const { me, sale, status } = facts
  if (!isInLine(facts)) return false
  if (awaitsDraw(facts)) return status.drawn || status.phase === 'closed'
  if (sale.ranked) return status.phase === 'closed' || rankedMayHaveNews(facts, before)
  const stock = stockOf(facts, me.item)
  const isNext = me.position <= stock.serving + 1
  const cannotWin = stock.available < me.quantity && !sale.waitlist && !stock.may_return
  return status.phase === 'closed' || isNext || cannotWin
}
