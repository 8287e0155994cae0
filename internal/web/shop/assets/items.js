// The list of items to choose from.

// A list of more items than this is packed tightly, and can be searched.
const fewItems = 8

const itemOf = id => state.sale.items.find(item => item.id === id) || { id }
const pictureURL = address => (address[0] === '/' ? settings.api + address : address)

function pick(item) {
  save({ picked: item.id })
  // The verdict on another item has been read by now.
  change({ picked: item.id, problem: null, refusal: null })
}

function appendItem(box, item, showsPrice, isOnly) {
  const { ranked } = state.sale
  const row = append(box, 'label', 'item')
  const input = append(row, 'input')
  Object.assign(input, { type: ranked ? 'checkbox' : 'radio', name: 'item', value: item.id, hidden: isOnly })
  input.onchange = () => (ranked ? toggleChoice(item) : pick(item))
  if (item.image) {
    const picture = append(row, 'img')
    hideIfBroken(picture)
    Object.assign(picture, { alt: '', loading: 'lazy', src: pictureURL(item.image) })
  }
  const text = append(row, 'span', 'text')
  append(text, 'span', 'name', titleOf(item))
  if (showsPrice) append(text, 'span', 'price', priceText(item))
  if (item.description) append(text, 'span', 'about', item.description)
  append(text, 'span', 'left')
  if (ranked) append(row, 'span', 'rank')
}

const priceText = item => (item.price > 0 ? formatPrice(item.price, state.sale) : say('free'))

function stockText(stock) {
  if (stock.justReleased) return say('justReleased')
  if (stock.available > 0) return say('remaining', { count: formatCount(stock.available) })
  return stock.may_return ? say('noneNow') : say('none')
}

// supplyText has a line for each of an item's stock, slot, next release and limit.
function supplyText(known, item, stock) {
  const slot = slotOf(known, item)
  if (slot === 'closed') return say('itemClosed')
  const at = (name, time) => time && say(name, {
    time: formatTime(time, known.sale.time_zone), clock: formatCountdown(Date.parse(time) - known.now),
  })
  return [
    stockText(stock),
    slot === 'upcoming' ? at('itemOpens', item.opens_at) : at('itemCloses', item.closes_at),
    at('itemRelease', stock.next_release_at),
    item.limit && (allowanceLeft(known, item) > 0 ? say('limit', { count: formatCount(item.limit) }) : say('haveLimit')),
  ].filter(Boolean).join('\n')
}

function buildItems(box, items) {
  const isPlain = items.every(item => !item.image && !item.description && !item.opens_at && !item.closes_at)
  const isPacked = isPlain && items.length > fewItems
  const allFree = items.every(item => item.price === 0)
  box.className = isPacked ? 'packed' : ''
  items.forEach(item => appendItem(box, item, !(isPacked && allFree), items.length === 1))
}

const searchable = text => text.normalize('NFKC').toLowerCase()

function renderItems(known, canChoose) {
  const items = itemsFor(known)
  const box = byId('choices')
  rebuild(box, [state.sale, items.map(item => item.id)], () => buildItems(box, items))
  byId('search').hidden = items.length <= fewItems
  const words = searchable(byId('filter').value).split(/\s+/)
  const chosen = chosenItems(known)
  const isRanking = state.sale.ranked && items.length > 1
  let found = 0
  Array.from(box.children).forEach((row, i) => {
    const item = items[i]
    const stock = stockOf(known, item.id)
    const text = searchable(titleOf(item) + ' ' + item.description)
    const matches = words.every(word => text.includes(word))
    if (matches) found++
    const input = row.querySelector('input')
    input.checked = chosen.includes(item)
    input.disabled = !canChoose
    row.hidden = !matches && !input.checked
    row.classList.toggle('chosen', input.checked && items.length > 1)
    row.classList.toggle('gone', stock.available === 0 || slotOf(known, item) === 'closed')
    show(row.querySelector('.left'), supplyText(known, item, stock))
    if (state.sale.ranked) show(row.querySelector('.rank'), isRanking && input.checked && String(chosen.indexOf(item) + 1))
  })
  byId('no-match').hidden = found > 0
  setText(byId('how-to-choose'), isRanking ? say('rankedNone') : say('choose'))
  if (isFullBundle) renderRanking(chosen, isRanking && canChoose)
}

byId('filter').oninput = () => render()

// Enter in the search must not claim.
byId('filter').onkeydown = event => {
  if (event.key === 'Enter') event.preventDefault()
}
