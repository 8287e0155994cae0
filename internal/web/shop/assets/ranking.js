// The buyer's ranking in a ranked sale. Ticking an item puts it last, and buttons move it, so nothing needs dragging.
const mostChoices = 10

const rankingBox = byId('items').appendChild(document.createElement('div'))
rankingBox.id = 'ranking'
const rankingTitle = append(rankingBox, 'h3')
const rankingList = append(rankingBox, 'ol')
const rankingNews = append(rankingBox, 'p', 'unseen')
rankingNews.setAttribute('role', 'status')

const rankedIds = () => chosenItems(facts()).map(item => item.id)

// setRanking tells a screen reader what became of the item that moved.
function setRanking(ranking, moved) {
  save({ ranking })
  change({ ranking, problem: null, refusal: null })
  const values = { item: titleOf(moved), rank: ranking.indexOf(moved.id) + 1 }
  setText(rankingNews, values.rank ? say('rankedAs', values) : say('rankedRemoved', values))
}

function toggleChoice(item) {
  const ids = rankedIds()
  if (ids.includes(item.id)) setRanking(ids.filter(id => id !== item.id), item)
  else if (ids.length < mostChoices) setRanking(ids.concat(item.id), item)
  else change({ problem: 'rankedTooMany' })
}

// The list is built anew after each change, so the focus is put back where a keyboard would want it.
function focusChoice(index, kind) {
  const row = rankingList.children[index] || rankingList.lastChild
  const target = row ? row.querySelector('.' + kind) : byId('choices').querySelector('.item:not([hidden]) input')
  if (target) target.focus()
}

function moveChoice(item, from, to, kind) {
  const ids = rankedIds()
  if (to < 0 || to >= ids.length) return
  ids.splice(to, 0, ...ids.splice(from, 1))
  setRanking(ids, item)
  focusChoice(to, kind)
}

function appendChoice(item, index, all) {
  const row = append(rankingList, 'li')
  append(row, 'span', 'rank', String(index + 1))
  append(row, 'span', 'name', titleOf(item))
  const appendButton = (kind, sign, label, works, onclick) => {
    const button = Object.assign(append(row, 'button', kind, sign), { type: 'button', onclick })
    button.setAttribute('aria-label', say(label, { item: titleOf(item) }))
    button.setAttribute('aria-disabled', !works)
  }
  appendButton('up', '↑', 'rankedUp', index > 0, () => moveChoice(item, index, index - 1, 'up'))
  appendButton('down', '↓', 'rankedDown', index < all.length - 1, () => moveChoice(item, index, index + 1, 'down'))
  appendButton('remove', '×', 'rankedRemove', true, () => {
    toggleChoice(item)
    focusChoice(index, 'remove')
  })
}

function renderRanking(chosen, canChoose) {
  rankingBox.hidden = !canChoose
  setText(rankingTitle, chosen.length > 0 ? say('rankedTitle') : say('rankedNone'))
  rebuild(rankingList, chosen.map(item => [item.id, titleOf(item)]), () => chosen.forEach(appendChoice))
}
