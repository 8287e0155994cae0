// These functions render the scene. Whatever an operator or a file wrote is set as text, never as markup.
function append(parent, tag, className, text) {
  const child = document.createElement(tag)
  if (className) child.className = className
  if (text) child.textContent = text
  return parent.appendChild(child)
}

// setText changes only what differs, so that a screen reader does not say it again.
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text
}

// show sets an element's text, and hides the element if there is none.
function show(target, text) {
  setText(target, text || '')
  target.hidden = !text
}

// rebuild empties and builds a part only when its content has changed, so that focus and selection stay.
function rebuild(target, content, build) {
  const fingerprint = language + JSON.stringify(content)
  if (target.fingerprint === fingerprint) return
  target.fingerprint = fingerprint
  Array.from(target.children).filter(child => child.tagName !== 'LEGEND').forEach(child => child.remove())
  build()
}

function appendDefinitions(list, pairs) {
  pairs.forEach(([name, value]) => {
    append(list, 'dt', '', name)
    append(list, 'dd', '', value)
  })
}

const itemOf = id => state.sale.items.find(item => item.id === id) || { id }
const titleOf = item => item.title || (state.sale.items.length > 1 ? item.id : state.sale.title)

// pickedItem is the id that the buyer chose. Until then, the first item in stock is selected.
let pickedItem = null

function selectedItem() {
  if (pickedItem) return pickedItem
  const { items } = state.sale
  const inStock = items.find(item => stockOf(item.id).available > 0)
  return (inStock || items[0]).id
}

function appendItem(box, item) {
  const { items, currency } = state.sale
  const row = append(box, 'label', 'item')
  const input = append(row, 'input')
  Object.assign(input, { type: 'radio', name: 'item', value: item.id, hidden: items.length === 1 })
  input.onchange = () => {
    pickedItem = item.id
    render()
  }
  const title = append(row, 'span', 'name', titleOf(item))
  append(title, 'span', 'left')
  append(row, 'span', 'price', item.price > 0 ? formatPrice(item.price, currency) : say('free'))
}

function stockText(stock) {
  if (stock.available > 0) return say('remaining', { count: formatCount(stock.available) })
  return stock.may_return ? say('noneNow') : say('none')
}

function renderItems(canChoose) {
  const { items } = state.sale
  const box = byId('items')
  rebuild(box, items, () => items.forEach(item => appendItem(box, item)))
  box.querySelectorAll('.item').forEach((row, i) => {
    const input = row.querySelector('input')
    input.checked = items[i].id === selectedItem()
    input.disabled = !canChoose
    row.classList.toggle('chosen', input.checked && canChoose && items.length > 1)
    show(row.querySelector('.left'), stockText(stockOf(items[i].id)))
  })
}

function appendUnit(card, order, label) {
  append(card, 'p', label.length > 12 ? 'label long' : 'label', label)
  const details = Object.entries((order.details || {})[label] || {})
  if (details.length > 0) appendDefinitions(append(card, 'dl'), details)
}

function appendOrder(box, order) {
  const card = append(box, 'div', 'order')
  const item = itemOf(order.item)
  append(card, 'p', '', titleOf(item) + (order.quantity > 1 ? ' × ' + order.quantity : ''))
  order.units.forEach(label => appendUnit(card, order, label))
  append(card, 'p', 'id', say('order', { id: order.id }))

  const isHeld = order.status === 'held'
  if (isHeld && state.sale.checkout_url) {
    const text = order.amount > 0 ? say('pay', { amount: formatPrice(order.amount, order.currency) }) : say('confirm')
    const link = append(card, 'a', 'button primary big', text)
    link.href = state.sale.checkout_url.split('{order}').join(order.id)
  }
  const canGiveBack = isHeld || (order.amount === 0 && item.kind === 'numbered')
  if (canGiveBack) {
    const button = append(card, 'button', 'plain give-back', say('giveBack'))
    button.onclick = () => {
      if (confirm(say('sureGiveBack'))) undo('POST', settings.api + '/v1/orders/' + order.id + '/cancel')
    }
  }
}

function renderLanguage() {
  document.documentElement.lang = language === 'zh' ? 'zh-CN' : 'en'
  document.querySelectorAll('[data-text]').forEach(target => setText(target, say(target.dataset.text)))
  show(byId('language'), say('otherLanguage'))
  byId('language').lang = language === 'zh' ? 'en' : 'zh-CN'
}

function problemText(scene) {
  if (state.problem) return say(state.problem)
  const isStale = state.offline && scene.name !== 'unreachable' && !state.doing
  return isStale ? say('stale') : ''
}

function renderMessages(scene) {
  byId('panel').dataset.scene = scene.name
  show(byId('notice'), (state.status || state.sale).notice)
  show(byId('headline'), say(scene.name, scene.values))
  show(byId('advice'), say(scene.advice || scene.name + 'Advice', scene.values))
  show(byId('clock'), scene.until && formatCountdown(scene.until - now()))
  show(byId('problem'), problemText(scene))
}

function renderOrders(orders) {
  const box = byId('orders')
  rebuild(box, [orders, state.sale], () => orders.forEach(order => appendOrder(box, order)))
  box.hidden = orders.length === 0
}

// A roster's buyers sign in with a code, or on the shop's own site if the sale names one.
function renderSignIn(scene) {
  const asksForCode = scene.signIn === 'roster'
  const shopURL = state.sale.sign_in_url
  byId('sign-in').hidden = !asksForCode
  byId('shop-sign-in').hidden = !asksForCode || !shopURL
  if (shopURL) byId('shop-sign-in').href = shopURL
}

function renderForm(scene, hasOrders) {
  const hasButton = Boolean(scene.button)
  const isOver = hasOrders || ['notEligible', 'closed', 'lost'].includes(scene.name)
  const showItems = Boolean(state.status) && !isInLine() && (hasButton || !isOver)
  const canChoose = showItems && hasButton && !scene.signIn && !state.doing
  byId('items').hidden = !showItems
  if (showItems) renderItems(canChoose)
  byId('how-many').hidden = !canChoose || allowanceLeft() < 2
  byId('quantity').max = allowanceLeft()
  renderSignIn(scene)
  show(byId('go'), scene.button && say(scene.button))
  // A disabled button would lose the focus, and a keyboard could not wait on it.
  byId('go').setAttribute('aria-disabled', !scene.ready)
}

function receiptRows(scene) {
  const { receipt } = state.saved
  if (!receipt || scene.name === 'left') return []
  const entry = [say('entryNumber'), String(receipt.entry)]
  if (receipt.commitment) return [entry, [say('commitment'), receipt.commitment]]
  return isInLine() ? [entry] : []
}

function renderReceipt(scene) {
  const list = byId('receipt')
  const rows = receiptRows(scene)
  rebuild(list, rows, () => appendDefinitions(list, rows))
  list.hidden = rows.length === 0
  byId('leave').hidden = !isInLine()
}

function renderAccount() {
  byId('account').hidden = !state.saved.token
  show(byId('who'), state.saved.token && say('signedInAs', { buyer: buyerName() }))
}

let currentScene = {}

function render() {
  const hadButton = currentScene.button
  currentScene = chooseScene(selectedItem())
  const orders = liveOrders().filter(order => order.status === 'confirmed' || isUnexpired(order))
  renderLanguage()
  renderMessages(currentScene)
  renderOrders(orders)
  renderForm(currentScene, orders.length > 0)
  renderReceipt(currentScene)
  renderAccount()

  // When the button goes, its focus moves to the headline, so that a screen reader says what happened.
  const buttonWent = hadButton && !currentScene.button
  const focusIsLost = [document.body, byId('go')].includes(document.activeElement)
  if (buttonWent && focusIsLost) byId('headline').focus({ preventScroll: true })
}

function submitClaim() {
  const quantity = allowanceLeft() < 2 ? 1 : Number(byId('quantity').value)
  if (!Number.isInteger(quantity) || quantity < 1 || quantity > allowanceLeft()) {
    change({ problem: 'overLimit' })
    return
  }
  pickedItem = selectedItem()
  claim({ item: pickedItem, quantity })
}

byId('form').onsubmit = event => {
  event.preventDefault()
  render()
  if (!currentScene.ready) return
  if (currentScene.signIn === 'shop') location.href = state.sale.sign_in_url
  else if (currentScene.signIn) signIn(byId('buyer').value, byId('code').value)
  else submitClaim()
}

byId('leave').onclick = () => {
  if (confirm(say('sureLeave'))) undo('DELETE', salePath + '/me/entry')
}

byId('sign-out').onclick = () => {
  byId('buyer').value = ''
  byId('code').value = ''
  signOut(null)
}

byId('language').onclick = () => {
  language = language === 'zh' ? 'en' : 'zh'
  writeStored('dibs-language', language)
  render()
}

addEventListener('hashchange', readLink)

document.addEventListener('visibilitychange', () => {
  if (document.hidden) return
  clockNeedsSync = true
  readStatus()
  if (state.me && !state.doing) askMe()
})

// untilNextSecond is the wait until a countdown shows its next number. The remainder is negative after its end.
function untilNextSecond(end) {
  const remainder = (end - now()) % 1000
  return (remainder + 1000) % 1000
}

// The tick falls just after the server's seconds, so the button opens as the countdown ends.
function tick() {
  render()
  setTimeout(tick, currentScene.until ? untilNextSecond(currentScene.until) + 2 : 500)
}

if (!readLink()) resume()
pollStatus()
tick()
