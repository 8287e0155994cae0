
;(function () {
'use strict'
const one = (selector, within) => (within || document).querySelector(selector)
const all = selector => Array.from(document.querySelectorAll(selector))

// A new sale starts in the browser's zone, and a form shows only the fields that apply.
const fresh = one('form[data-new=true]')
if (fresh) fresh.elements.time_zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC'
all('form').forEach(form => {
  const fit = () => [['kind', 'counted', 'stock'], ['mode', 'draw', 'entry_opens_at']].forEach(([select, value, name]) => {
    const field = one(`[data-field=${name}]`, form)
    if (field && form.elements[select]) field.hidden = form.elements[select].value !== value
  })
  form.addEventListener('change', fit)
  fit()
})

// The server has escaped whatever a file or an operator wrote in the parts that are set as HTML.
all('form.upload').forEach(form => {
  const result = one('.result', form)
  let latest = 0
  async function send(importing) {
    const mine = ++latest
    const { file, column, encoding } = form.elements
    if (!file.files[0]) return (result.textContent = '')
    result.textContent = result.dataset.wait
    try {
      const query = new URLSearchParams({ column: column.value, encoding: encoding.value, import: importing ? 'yes' : '' })
      const response = await fetch(form.getAttribute('action') + '?' + query, { method: 'POST', body: file.files[0], redirect: 'error' })
      const html = await response.text()
      if (mine !== latest) return
      result.innerHTML = html
      if (!response.ok) one('details', form).open = true
      if (importing && response.ok) recount()
    } catch (failure) {
      result.textContent = result.dataset.failed
    }
  }
  form.elements.file.onclick = event => { event.target.value = '' } // so that a corrected file can be chosen again
  form.onchange = () => send(false)
  form.onsubmit = event => { event.preventDefault(); send(Boolean(event.submitter) && document.activeElement !== form.elements.column) }
})

async function recount() {
  const page = new DOMParser().parseFromString(await (await fetch(one('.tabs a[href$="/lists"]').href)).text(), 'text/html')
  page.querySelectorAll('.count').forEach((count, i) => { all('.count')[i].textContent = count.textContent })
}

const figures = one('#figures')
if (!figures) return
const box = one('#chart')
const colour = name => () => getComputedStyle(document.body).getPropertyValue(name)
const axis = { stroke: colour('--soft'), grid: { stroke: colour('--edge'), width: 1 }, ticks: { show: false } }
const clock = seconds => new Date(seconds * 1000).toLocaleTimeString([], { hourCycle: 'h23', timeZoneName: 'short' })
const data = [[], [], []]
const chart = new uPlot({
  width: box.clientWidth, height: 200,
  scales: { x: { range: () => { const end = data[0][data[0].length - 1] || Date.now() / 1000; return [end - 120, end] } }, y: { range: (chart, least, most) => [0, Math.max(5, most * 1.1)] } },
  axes: [Object.assign({ space: 110, incrs: [30, 60], values: (chart, ticks) => ticks.map(clock) }, axis), axis],
  series: [
    { label: box.dataset.time, value: (chart, at) => at ? clock(at) : '–' },
    { label: box.dataset.orders, stroke: colour('--good'), width: 2 }, { label: box.dataset.refused, stroke: colour('--accent'), width: 2 },
  ],
}, data, box)
addEventListener('resize', () => chart.setSize({ width: box.clientWidth, height: 200 }))

function add(before, now) {
  const rate = name => Math.round(Math.max(0, now[name] - before[name]) * 1000 / Math.max(1, now.At - before.At))
  ;[now.At / 1000, rate('Orders'), rate('Refused')].forEach((value, i) => { data[i] = data[i].concat(value).slice(-120) })
  chart.setData(data)
  const counts = now.Buckets.map((count, i) => Math.max(0, count - before.Buckets[i]))
  const total = counts.reduce((a, b) => a + b)
  if (total > 0) [['#p50', 0.5], ['#p99', 0.99]].forEach(([target, share]) => {
    let sum = 0
    const bucket = counts.findIndex(count => (sum += count) >= share * total)
    one(target).textContent = bucket < now.Bounds.length ? now.Bounds[bucket] + ' ms' : '> 5 s'
  })
}

async function watch(before) {
  let now = null
  try {
    now = await (await fetch(figures.dataset.from, { signal: AbortSignal.timeout(4000) })).json()
    if (!before || before.HTML !== now.HTML) figures.innerHTML = now.HTML
    if (before) add(before, now)
  } catch (failure) {}
  one('#stale').hidden = Boolean(now)
  setTimeout(watch, 1000, now)
}
watch(null)
})()
