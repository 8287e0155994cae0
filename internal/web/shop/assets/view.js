// Draws the scene. Whatever an operator or a file wrote is set as text, never as markup.
function element(tag, className, text) {
  const made = document.createElement(tag)
  if (className) made.className = className
  if (text) made.textContent = text
  return made
}

// show changes only what differs, so that a screen reader does not say it again.
function show(target, text) {
  if (target.textContent !== (text || '')) target.textContent = text || ''
  target.hidden = !text
}

// fill rebuilds a part only when its content has changed, so that focus and selection stay.
function fill(target, content, build) {
  const print = language + JSON.stringify(content)
  if (target.print === print) return
  target.print = print
  Array.from(target.children).forEach(child => child.tagName === 'LEGEND' || child.remove())
  build(made => target.appendChild(made))
}

function facts(add, pairs) {
  pairs.forEach(([name, value]) => { add(element('dt', '', name)); add(element('dd', '', value)) })
}

const itemOf = id => state.sale.items.find(item => item.id === id) || { id }
const titleOf = item => item.title || (state.sale.items.length > 1 ? item.id : state.sale.title)
let chosen = null

function choice() {
  const { items } = state.sale
  return chosen || (items.find(item => stockOf(item.id).available > 0) || items[0]).id
}

function drawItems(choosing) {
  const { items, currency } = state.sale
  const box = byId('items')
  fill(box, items, add => items.forEach(item => {
    const row = add(element('label', 'item'))
    const input = Object.assign(row.appendChild(element('input')), { type: 'radio', name: 'item', value: item.id, hidden: items.length === 1 })
    input.onchange = () => { chosen = item.id; draw() }
    row.appendChild(element('span', 'name', titleOf(item))).appendChild(element('span', 'left'))
    row.appendChild(element('span', 'price', item.price > 0 ? price(item.price, currency) : say('free')))
  }))
  box.querySelectorAll('.item').forEach((row, i) => {
    const stock = stockOf(items[i].id)
    const input = row.querySelector('input')
    input.checked = items[i].id === choice()
    input.disabled = !choosing
    row.classList.toggle('chosen', input.checked && choosing && items.length > 1)
    show(row.querySelector('.left'), stock.available > 0 ? say('remaining', { count: count(stock.available) }) : say(stock.may_return ? 'noneNow' : 'none'))
  })
}

function drawOrder(card, order) {
  const add = made => card.appendChild(made)
  const item = itemOf(order.item)
  add(element('p', '', titleOf(item) + (order.quantity > 1 ? ' × ' + order.quantity : '')))
  order.units.forEach(label => {
    add(element('p', label.length > 12 ? 'label long' : 'label', label))
    const details = Object.entries((order.details || {})[label] || {})
    const list = details.length > 0 && add(element('dl'))
    facts(made => list.appendChild(made), details)
  })
  add(element('p', 'id', say('order', { id: order.id })))
  if (order.status === 'held' && state.sale.checkout_url) {
    add(element('a', 'button primary big', order.amount > 0 ? say('pay', { amount: price(order.amount, order.currency) }) : say('confirm')))
      .href = state.sale.checkout_url.split('{order}').join(order.id)
  }
  if (order.status === 'held' || (order.amount === 0 && item.kind === 'numbered')) {
    add(element('button', 'plain give-back', say('giveBack'))).onclick = () => {
      if (confirm(say('sureGiveBack'))) undo('POST', settings.api + '/v1/orders/' + order.id + '/cancel')
    }
  }
}

let current = {}
function draw() {
  const before = current
  current = scene(choice())
  document.documentElement.lang = language === 'zh' ? 'zh-CN' : 'en'
  document.querySelectorAll('[data-text]').forEach(target => {
    if (target.textContent !== say(target.dataset.text)) target.textContent = say(target.dataset.text)
  })
  show(byId('language'), say('otherLanguage'))
  byId('language').lang = language === 'zh' ? 'en' : 'zh-CN'
  byId('panel').dataset.scene = current.name
  show(byId('notice'), (state.status || state.sale).notice)
  show(byId('headline'), say(current.name, current.values))
  show(byId('advice'), say(current.advice || current.name + 'Advice', current.values))
  show(byId('clock'), current.until && span(current.until - now()))
  show(byId('problem'), state.problem ? say(state.problem) : state.offline && current.name !== 'unreachable' && !state.doing && say('stale'))

  const mine = live().filter(o => o.status === 'confirmed' || Date.parse(o.expires_at) > now())
  fill(byId('orders'), [mine, state.sale], add => mine.forEach(order => drawOrder(add(element('div', 'order')), order)))
  byId('orders').hidden = mine.length === 0
  const offering = Boolean(state.status) && !waiting() && (Boolean(current.button) || (mine.length === 0 && !['notEligible', 'closed', 'lost'].includes(current.name)))
  const choosing = offering && Boolean(current.button) && !current.signIn && !state.doing
  byId('items').hidden = !offering
  if (offering) drawItems(choosing)
  byId('how-many').hidden = !choosing || room() < 2
  byId('quantity').max = room()
  byId('sign-in').hidden = current.signIn !== 'roster'
  show(byId('go'), current.button && say(current.button))
  // A disabled button would lose the focus, and a keyboard could not wait on it.
  byId('go').setAttribute('aria-disabled', !current.ready)

  const kept = state.saved.receipt
  const receipt = kept && (waiting() || kept.commitment) && current.name !== 'left'
    ? [[say('entryNumber'), String(kept.entry)]].concat(kept.commitment ? [[say('commitment'), kept.commitment]] : []) : []
  fill(byId('receipt'), receipt, add => facts(add, receipt))
  byId('receipt').hidden = receipt.length === 0
  byId('leave').hidden = !waiting()
  byId('account').hidden = !state.saved.token
  show(byId('who'), state.saved.token && say('signedInAs', { buyer: buyerName() }))
  if (before.button && !current.button && [document.body, byId('go')].includes(document.activeElement)) byId('headline').focus({ preventScroll: true })
}

byId('form').onsubmit = event => {
  event.preventDefault()
  draw()
  const quantity = room() < 2 ? 1 : Number(byId('quantity').value)
  if (!current.ready) return
  if (current.signIn === 'shop') location.href = state.sale.sign_in_url
  else if (current.signIn) signIn(byId('buyer').value, byId('code').value)
  else if (!Number.isInteger(quantity) || quantity < 1 || quantity > room()) change({ problem: 'overLimit' })
  else claim({ item: (chosen = choice()), quantity })
}
byId('leave').onclick = () => { if (confirm(say('sureLeave'))) undo('DELETE', salePath + '/me/entry') }
byId('sign-out').onclick = () => { byId('buyer').value = byId('code').value = ''; signOut(null) }
byId('language').onclick = () => {
  keep('dibs-language', (language = language === 'zh' ? 'en' : 'zh'))
  draw()
}
addEventListener('hashchange', readLink)
document.addEventListener('visibilitychange', () => {
  if (document.hidden) return
  offsetInDoubt = true
  readStatus()
  if (state.me && !state.doing) askMe()
})

// The tick falls on the server's seconds, so the button opens as the countdown ends.
function tick() {
  draw()
  setTimeout(tick, current.until ? ((current.until - now()) % 1000 + 1000) % 1000 + 2 : 500)
}

if (!readLink()) resume()
watch()
tick()
