// The list of items to choose from.

// A list of more items than this is packed tightly, and can be searched.
const fewItems = 8

const itemOf = id => state.sale.items.find(item => item.id === id) || { id }
const titleOf = item => item.title || (state.sale.items.length > 1 ? item.id : state.sale.title)
const pictureURL = address => (address[0] === '/' ? settings.api + address : address)

function pick(item) {
  save({ picked: item.id })
  // The verdict on another item has been read by now.
  change({ picked: item.id, problem: null, refusal: null })
}

function appendItem(box, item, showsPrice) {
  const { sale } = state
  const row = append(box, 'label', 'item')
  const input = append(row, 'input')
  Object.assign(input, { type: 'radio', name: 'item', value: item.id, hidden: sale.items.length === 1 })
  input.onchange = () => pick(item)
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
}

const priceText = item => (item.price > 0 ? formatPrice(item.price, state.sale) : say('free'))

function stockText(stock) {
  if (stock.available > 0) return say('remaining', { count: formatCount(stock.available) })
  return stock.may_return ? say('noneNow') : say('none')
}

function buildItems(box) {
  const { items } = state.sale
  const isPlain = items.every(item => !item.image && !item.description)
  const isPacked = isPlain && items.length > fewItems
  const allFree = items.every(item => item.price === 0)
  box.className = isPacked ? 'packed' : ''
  items.forEach(item => appendItem(box, item, !(isPacked && allFree)))
}

const searchable = text => text.normalize('NFKC').toLowerCase()

function renderItems(known, canChoose) {
  const { items } = state.sale
  const box = byId('choices')
  rebuild(box, state.sale, () => buildItems(box))
  byId('search').hidden = items.length <= fewItems
  const words = searchable(byId('filter').value).split(/\s+/)
  const chosen = chosenItem(known)
  let found = 0
  Array.from(box.children).forEach((row, i) => {
    const item = items[i]
    const stock = stockOf(known, item.id)
    const text = searchable(titleOf(item) + ' ' + item.description)
    const matches = words.every(word => text.includes(word))
    if (matches) found++
    const input = row.querySelector('input')
    input.checked = item === chosen
    input.disabled = !canChoose
    row.hidden = !matches && item !== chosen
    row.classList.toggle('chosen', input.checked && items.length > 1)
    row.classList.toggle('gone', stock.available === 0)
    show(row.querySelector('.left'), stockText(stock))
  })
  byId('no-match').hidden = found > 0
}

byId('filter').oninput = () => render()

// Enter in the search must not claim.
byId('filter').onkeydown = event => {
  if (event.key === 'Enter') event.preventDefault()
}
