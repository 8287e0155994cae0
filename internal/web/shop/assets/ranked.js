// The part of the state machine that only a ranked sale needs. It is as pure as scene.js.
//
// An entry's position is among those with the same first choice. Others may be ahead of it with that item as a later
// choice, so the page cannot count who is ahead. Whichever choice an entry gets, the first one's serving reaches it.
const choicesOfEntry = ({ me }) => me.choices || [me.item]
const wasReached = facts => facts.me.position <= stockOf(facts, facts.me.item).serving

function stocksOfEntry(facts) {
  return choicesOfEntry(facts).filter(id => !hasSlotClosed(facts, id)).map(id => stockOf(facts, id))
}

// The line ends only when no entry can win, so one that cannot may still be in it.
function isHopeless(facts) {
  const mayWin = stock => stock.available >= facts.me.quantity || stock.may_return || facts.sale.waitlist
  return !stocksOfEntry(facts).some(mayWin)
}

function rankedLineScene(facts) {
  const stocks = stocksOfEntry(facts)
  const scene = { name: 'rankedLine', values: { place: facts.me.position } }
  if (phaseOf(facts) === 'paused') return Object.assign(scene, { advice: 'rankedPaused' })
  if (stocks.some(stock => stock.available >= facts.me.quantity)) return scene
  scene.advice = isHopeless(facts) ? 'rankedHopeless' : 'rankedWaiting'
  const releaseAt = earliest(stocks.map(stock => stock.next_release_at))
  return releaseAt < Infinity ? countdownTo(releaseAt, 'moreIn', scene) : scene
}

// Most of a ranked waiting list has been passed over, so it asks seldom: but in good time to pay, if its turn has come.
function rankedAskInterval(facts) {
  const seldom = 30000
  if (wasReached(facts)) return Math.max(5000, Math.min(seldom, 1000 * facts.sale.hold_seconds / 4 || seldom))
  if (isHopeless(facts)) return seldom
  return facts.me.quantity > 1 ? 120000 : Infinity
}

// rankedMayHaveNews ignores what happens to other items, and all that happens before the entry's turn.
function rankedMayHaveNews(facts, before) {
  if (!wasReached(facts) && !isHopeless(facts)) return false
  const outlook = of => JSON.stringify([wasReached(of), stocksOfEntry(of).map(stock => [stock.available, stock.may_return])])
  return !before || outlook(facts) !== outlook(Object.assign({}, facts, { status: before }))
}

// noteWhichChoice says where the newest order stands among the choices, if this browser or the draw knows those.
function noteWhichChoice(facts, scene) {
  const choices = facts.submitted || (facts.me.draw && facts.me.draw.choices) || []
  const { item } = ordersOf(facts).filter(isLive).pop()
  const rank = choices.indexOf(item) + 1
  if (rank === 0 || choices.length < 2) return
  const won = facts.sale.items.find(each => each.id === item) || { id: item }
  Object.assign(scene, { note: rank === 1 ? 'rankedWonFirst' : 'rankedWon', values: { rank, item: titleOf(won) } })
}
