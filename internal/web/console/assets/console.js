
;(function () {
'use strict'
const one = (selector, within) => (within || document).querySelector(selector)
const all = selector => Array.from(document.querySelectorAll(selector))

const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC'

// listZones fills a select with the zones that the browser knows, its own first. A new sale starts in that one.
function listZones(select) {
  const chosen = select.form.dataset.new === 'true' ? ownZone : select.value
  const zones = new Set([ownZone, chosen, 'UTC', ...Intl.supportedValuesOf('timeZone')])
  select.replaceChildren(...Array.from(zones, zone => new Option(zone.replace(/_/g, ' '), zone)))
  select.value = chosen
}

// showInOwnZone is for a time that belongs to no sale.
function showInOwnZone(element) {
  element.textContent = new Date(element.dataset.at).toLocaleString('sv-SE') + ' ' + ownZone // Swedish dates are ISO's.
}

const hasRoster = form => form.get('audience') === 'roster'
const offers = (form, way) => (hasRoster(form) ? form.get('by_' + way) === 'true' : form.get('sign_in') === way)

const hasProvider = form => Array.from(form.keys()).some(name => name.startsWith('pay_by_') && form.get(name) === 'true')

// Each of these fields applies only while the rest of its form has certain values.
const whenFieldsApply = {
  stock: form => form.get('kind') === 'counted',
  entry_opens_at: form => form.get('mode') === 'draw',
  hold_seconds: form => form.get('payment') === 'hold',
  providers: form => form.get('payment') === 'hold',
  checkout_url: form => form.get('payment') === 'hold' && !hasProvider(form),
  roster_ways: hasRoster,
  sign_in: form => !hasRoster(form),
  links_warning: form => (hasRoster(form) ? !offers(form, 'code') : form.get('sign_in') !== ''),
  beacon: form => form.get('mode') === 'draw',
  times: form => form.get('every') !== '',
  guest_warning: form => offers(form, 'guest'),
  email_domains: form => offers(form, 'email') || offers(form, 'oidc'),
  notify: form => !offers(form, 'guest'),
  mail_language: form => !offers(form, 'guest'),
}

function showFieldsThatApply(form) {
  if (!form.elements.audience && !form.elements.kind && !form.elements.every) return
  const values = new FormData(form)
  Object.entries(whenFieldsApply).forEach(([name, applies]) => {
    const field = one(`[data-field=${name}]`, form)
    if (field) field.hidden = !applies(values) && !one('.error', field)
  })
}

// This is the locale in which the buyer page writes prices.
function locale() {
  if (document.documentElement.lang === 'zh') return 'zh-CN'
  return /^en/i.test(navigator.language) ? navigator.language : 'en'
}

// nameCurrencies adds a name to each currency that the server lists by its code alone.
function nameCurrencies(select) {
  const names = new Intl.DisplayNames(locale(), { type: 'currency', fallback: 'none' })
  Array.from(select.options).filter(option => option.text === option.value).forEach(option => {
    const name = names.of(option.value)
    if (name) option.text += ' · ' + name
  })
}

// priceForBuyers has the server read a price. It returns no text for one that is free, or cannot be read.
async function priceForBuyers(price, currency) {
  if (!price || !currency) return ''
  const response = await fetch('/admin/price?' + new URLSearchParams({ price, currency }), { redirect: 'error' })
  if (!response.ok) return ''
  const { Minor: minor, Digits: digits } = await response.json()
  const format = { style: 'currency', currency, minimumFractionDigits: digits, maximumFractionDigits: digits }
  return minor > 0 ? (minor / Math.pow(10, digits)).toLocaleString(locale(), format) : ''
}

function setUpPricePreview(preview) {
  const form = preview.closest('form')
  const { price, currency } = form.elements
  let latestRequest = 0

  async function refresh() {
    latestRequest++
    const thisRequest = latestRequest
    const text = await priceForBuyers(price.value, currency.value).catch(() => '')
    if (thisRequest === latestRequest) preview.textContent = text && preview.dataset.label + ' ' + text
  }

  price.addEventListener('input', refresh)
  currency.addEventListener('change', refresh)
  // A sale may have hundreds of items, so a folded form asks nothing.
  const fold = preview.closest('details')
  fold.addEventListener('toggle', refresh)
  if (fold.open) refresh()
}

// These fields say how to read one file.
const readingChoices = ['column', 'sheet', 'header', 'encoding', 'email_column', 'group_column', 'item_column', 'unit_column']
const choicesIn = form => readingChoices.map(name => form.elements[name]).filter(Boolean)
const columnChoicesIn = form => choicesIn(form).filter(choice => choice.name.endsWith('column'))

// toggled lists the columns that are chosen once a button has been pressed, where several may be.
function toggled(pressed) {
  const isChosen = button => (button.getAttribute('aria-pressed') === 'true') !== (button === pressed)
  return Array.from(pressed.parentNode.querySelectorAll('button')).filter(isChosen).map(button => button.value).join(',')
}

function postFile(form, importing) {
  const { file, skip_missing: skipMissing } = form.elements
  const query = new URLSearchParams({ import: importing ? 'yes' : '' })
  choicesIn(form).forEach(choice => query.set(choice.name, choice.value))
  if (skipMissing && skipMissing.checked) query.set('skip_missing', 'yes')
  return fetch(form.getAttribute('action') + '?' + query, { method: 'POST', body: file.files[0], redirect: 'error' })
}

// setUpUpload has a form preview its file at each change, and import it when its button is pressed.
function setUpUpload(form) {
  const result = one('.result', form)
  let latestRequest = 0

  async function send(importing) {
    latestRequest++
    const thisRequest = latestRequest
    if (!form.elements.file.files[0]) {
      result.textContent = ''
      return
    }
    result.textContent = result.dataset.wait
    try {
      const response = await postFile(form, importing)
      const html = await response.text()
      if (thisRequest !== latestRequest) return
      result.innerHTML = html // The server has escaped whatever the file holds.
      if (!response.ok && !one('.faults', result)) one('details', form).open = true
      if (importing && response.ok) showImported(form)
    } catch (failure) {
      result.textContent = result.dataset.failed
    }
  }

  // Clearing the choice lets a corrected file of the same name be chosen again.
  form.elements.file.onclick = event => { event.target.value = '' }
  let hadFile = false
  form.onchange = event => {
    if (event.target === form.elements.file) {
      if (hadFile) choicesIn(form).forEach(choice => { choice.value = '' })
      hadFile = true
    }
    send(false)
  }
  result.onclick = ({ target }) => {
    if (!target.matches('.choices button')) return
    const { name } = target.parentNode.dataset
    if (name === 'sheet') columnChoicesIn(form).forEach(choice => { choice.value = '' })
    form.elements[name].value = name === 'group_column' ? toggled(target) : target.value
    send(false)
  }
  form.onsubmit = event => {
    event.preventDefault()
    const pressedButton = Boolean(event.submitter) && !choicesIn(form).includes(document.activeElement)
    send(pressedButton)
  }
}

async function fetchPage(address) {
  const response = await fetch(address)
  return new DOMParser().parseFromString(await response.text(), 'text/html')
}

// showImported brings the page up to date. A file that can make items needs all of it drawn again.
async function showImported(form) {
  if (form.dataset.then) return location.assign(form.dataset.then)
  const page = await fetchPage(one('.tabs a[href$="/lists"]').href)
  const shown = all('.refreshed')
  const current = page.querySelectorAll('.refreshed')
  // The numbers differ if a colleague has added or removed an item meanwhile.
  if (current.length === shown.length) current.forEach((part, i) => shown[i].replaceChildren(...part.childNodes))
}

const chartSeconds = 120
const chartHeight = 200
const colour = name => () => getComputedStyle(document.body).getPropertyValue(name)

function formatClock(seconds) {
  return new Date(seconds * 1000).toLocaleTimeString([], { hourCycle: 'h23', timeZoneName: 'short' })
}

// startChart draws an empty chart of orders and refusals a second, and returns a function that adds a point to it.
function startChart(box) {
  let columns = [[], [], []] // These are the times, the orders and the refusals.
  function timeRange() {
    const [times] = columns
    const end = times[times.length - 1] || Date.now() / 1000
    return [end - chartSeconds, end]
  }
  const axis = { stroke: colour('--soft'), grid: { stroke: colour('--edge'), width: 1 }, ticks: { show: false } }
  const timeAxis = Object.assign({ space: 110, incrs: [30, 60], values: (plot, ticks) => ticks.map(formatClock) }, axis)
  const chart = new uPlot({
    width: box.clientWidth,
    height: chartHeight,
    scales: {
      x: { range: timeRange },
      y: { range: (plot, least, most) => [0, Math.max(5, most * 1.1)] },
    },
    axes: [timeAxis, axis],
    series: [
      { label: box.dataset.time, value: (plot, at) => at ? formatClock(at) : '–' },
      { label: box.dataset.orders, stroke: colour('--good'), width: 2 },
      { label: box.dataset.refused, stroke: colour('--accent'), width: 2 },
    ],
  }, columns, box)
  addEventListener('resize', () => chart.setSize({ width: box.clientWidth, height: chartHeight }))

  return point => {
    columns = columns.map((column, i) => column.concat(point[i]).slice(-chartSeconds))
    chart.setData(columns)
  }
}

// pointBetween turns two samples of the counters into a time, orders a second and refusals a second.
function pointBetween(before, now) {
  const elapsed = Math.max(1, now.At - before.At)
  const rate = name => Math.round(Math.max(0, now[name] - before[name]) * 1000 / elapsed)
  return [now.At / 1000, rate('Orders'), rate('Refused')]
}

// latencyAt is the bound of the histogram's bucket that holds the answer of a given rank.
function latencyAt(rank, counts, bounds) {
  let seen = 0
  for (let i = 0; i < bounds.length; i++) {
    seen += counts[i]
    if (seen >= rank) return bounds[i] + ' ms'
  }
  return '> ' + bounds[bounds.length - 1] / 1000 + ' s'
}

function showLatency(before, now) {
  const counts = now.Buckets.map((count, i) => Math.max(0, count - before.Buckets[i]))
  const total = counts.reduce((a, b) => a + b)
  if (total === 0) return
  one('#p50').textContent = latencyAt(0.5 * total, counts, now.Bounds)
  one('#p99').textContent = latencyAt(0.99 * total, counts, now.Bounds)
}

// redrawControls follows a colleague's change to the sale, and keeps whatever has been typed here.
async function redrawControls(figures) {
  const page = await fetchPage(figures.dataset.page)
  figures.dataset.controls = one('#figures', page).dataset.controls
  all('.control, #readiness').forEach(stale => {
    const current = page.getElementById(stale.id)
    if (!current) return stale.remove()
    stale.querySelectorAll('input:not([type=hidden])').forEach(input => {
      const twin = one(`[name=${input.name}]`, current)
      if (twin && input.value !== input.defaultValue) twin.value = input.value
    })
    stale.replaceWith(current)
  })
  one('#changed').hidden = false
}

// watchFigures refreshes the live page every second.
function watchFigures(figures) {
  const addPoint = startChart(one('#chart'))
  let isLeaving = false // The operator's own change is no colleague's.
  addEventListener('submit', () => { isLeaving = true })
  addEventListener('pageshow', () => { isLeaving = false })

  async function refresh(before) {
    let now = null
    try {
      const response = await fetch(figures.dataset.from, { signal: AbortSignal.timeout(4000) })
      now = await response.json()
      // The server has escaped whatever an operator wrote.
      if (!before || before.HTML !== now.HTML) figures.innerHTML = now.HTML
      if (now.Controls !== figures.dataset.controls && !isLeaving) await redrawControls(figures)
      if (before) {
        addPoint(pointBetween(before, now))
        showLatency(before, now)
      }
    } catch (failure) {
      // The last figures stay, marked as stale.
    }
    one('#stale').hidden = Boolean(now)
    setTimeout(refresh, 1000, now)
  }
  refresh(null)
}

all('select[name=time_zone]').forEach(listZones)
all('[data-at]').forEach(showInOwnZone)
all('form').forEach(form => {
  form.addEventListener('change', () => showFieldsThatApply(form))
  showFieldsThatApply(form)
})
all('select[name=currency]').forEach(nameCurrencies)
all('.price-preview').forEach(setUpPricePreview)
all('form.upload').forEach(setUpUpload)
all('#figures').forEach(watchFigures)
})()
