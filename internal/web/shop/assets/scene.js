// From what the page knows to what it should say: one scene, with a sentence and a next step.
const orders = () => (state.me && state.me.orders) || []
const live = () => orders().filter(o => o.status === 'confirmed' || o.status === 'held')
const held = () => orders().filter(o => o.status === 'held')
const waiting = () => Boolean(state.me && state.me.entry)
const room = () => live().reduce((left, o) => left - o.quantity, state.sale.limit)

function stockOf(id) {
  const shown = (state.status && state.status.items.find(item => item.id === id)) || { available: 0, serving: 0 }
  // For a moment, a refusal knows better than a cached status.
  const refusal = state.refusal
  return refusal && refusal.code === 'sold_out' && refusal.item === id && Date.now() - refusal.at < 3000
    ? { available: 0, may_return: refusal.may_return, serving: shown.serving } : shown
}

// phase goes by the server's clock, since the status may be a second old.
function phase() {
  const { status, sale, refusal } = state
  if (refusal && (refusal.code === 'paused' || refusal.code === 'closed') && Date.now() - refusal.at < 3000) return refusal.code
  if (status.phase === 'closed' || (status.closes_at && now() >= Date.parse(status.closes_at))) return 'closed'
  if (status.phase === 'paused') return 'paused'
  if (status.phase === 'open' || now() >= Date.parse(status.opens_at)) return 'open'
  return status.phase === 'entry' || (sale.entry_opens_at && now() >= Date.parse(sale.entry_opens_at)) ? 'entry' : 'upcoming'
}

// offer is the scene for somebody who has nothing yet. Its button is a message, and ready says that it works.
function offer(chosen) {
  const { sale, status } = state
  const stocks = sale.items.map(item => stockOf(item.id))
  const stock = stockOf(chosen)
  const until = Date.parse(status.opens_at)
  const time = moment(until, sale.time_zone)
  switch (phase()) {
    case 'closed': return { name: 'closed' }
    case 'paused': return { name: 'paused', button: 'claim' }
    case 'entry': return { name: 'entry', values: { time }, until, button: 'enter', ready: true }
    case 'upcoming':
      if (!sale.entry_opens_at) return { name: 'upcoming', values: { time }, until, button: 'claim' }
      return { name: 'beforeEntry', values: { time: moment(sale.entry_opens_at, sale.time_zone) }, until: Date.parse(sale.entry_opens_at), button: 'enter' }
  }
  const queues = sale.waitlist || ((sale.pace || sale.entry_opens_at) && stock.may_return)
  const button = stock.available > 0 ? (sale.pace ? 'join' : 'claim') : queues ? 'joinList' : 'claim'
  const ready = Boolean(stock.available > 0 || queues)
  if (stocks.some(item => item.available > 0)) return { name: 'open', button, ready }
  if (queues) return { name: 'waitlist', button, ready }
  return stocks.some(item => item.may_return) ? { name: 'mayReturn', button } : { name: 'soldOut' }
}

function inLine() {
  const { me, sale, status } = state
  const until = Date.parse(status.opens_at)
  if (me.position === null) return now() < until ? { name: 'entered', values: { time: moment(until, sale.time_zone) }, until } : { name: 'drawing' }
  const stock = stockOf(me.item)
  const ahead = Math.max(0, me.position - stock.serving - 1)
  const values = { place: count(me.position), ahead: count(ahead) }
  if (phase() === 'paused') return { name: 'linePaused', values }
  if (ahead + me.quantity > stock.available) return { name: 'lineForReturns', values }
  if (!sale.pace) return { name: 'line', values }
  // All items share the pace, so with several the wait can only be longer.
  const minutes = Math.ceil((ahead + 1) / sale.pace / 60)
  return { name: sale.items.length > 1 ? 'lineAtLeast' : minutes > 1 ? 'linePaced' : 'lineSoon', values: Object.assign(values, { minutes, least: minutes - 1 }) }
}

function scene(chosen) {
  const { me, sale, status, doing } = state
  if (doing) return { name: doing, button: doing === 'signingIn' ? 'signIn' : 'claim' }
  if (!status) return { name: state.offline ? 'unreachable' : 'loading' }
  const next = offer(chosen)
  if (!state.saved.token) {
    const how = sale.audience === 'roster' ? 'roster' : sale.sign_in_url ? 'shop' : 'link'
    return Object.assign(next, { signIn: how, advice: how + 'SignIn', button: how === 'link' ? null : 'signIn', ready: true })
  }
  const again = next.ready && room() > 0 && !waiting() ? { button: live().length > 0 ? 'another' : 'again', ready: true } : {}
  const unpaid = held().filter(o => Date.parse(o.expires_at) > now())
  if (unpaid.length > 0) {
    return { name: 'held', until: Math.min(...unpaid.map(o => Date.parse(o.expires_at))), advice: sale.checkout_url ? null : 'heldNoCheckout' }
  }
  if (held().length > 0) return { name: 'lapsed' }
  if (waiting()) return inLine()
  if (live().length > 0) return Object.assign({ name: 'won' }, again)
  if (state.refusal && state.refusal.code === 'not_eligible') return { name: 'notEligible' }
  if (me && me.state === 'queued') return { name: 'queued', button: 'claim' }
  if (orders().some(o => o.status === 'refund_due')) return Object.assign({ name: 'refundDue' }, again)
  if (me && me.state === 'lost' && !state.refusal) {
    const name = { expired: 'lapsed', cancelled: 'cancelled', withdrawn: 'left', not_eligible: 'notEligible' }[me.code] || (next.ready && (me.code === 'paused' || me.code === 'not_open') ? null : 'lost')
    if (name) return Object.assign({ name, advice: name === 'lapsed' && next.ready ? 'lapsedAgain' : null }, again)
  }
  return state.offline && !next.ready && next.name !== 'upcoming' ? { name: 'unreachable' } : next
}
