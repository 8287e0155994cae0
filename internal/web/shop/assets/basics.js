// Storage, language, the server's clock and requests. The page also runs over plain HTTP and in old web views.
const byId = id => document.getElementById(id)
const settings = JSON.parse(byId('settings').textContent)
const salePath = settings.api + '/v1/sales/' + settings.sale.id
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms))
const jitter = ms => ms * (1 + Math.random() / 2)

// A private window may refuse storage, and then the page only forgets.
function recall(name) {
  try { return JSON.parse(localStorage.getItem(name)) } catch (refused) { return null }
}
function keep(name, value) {
  try { localStorage.setItem(name, JSON.stringify(value)) } catch (refused) {}
}

let language = recall('dibs-language') || (/^zh/i.test(navigator.language) ? 'zh' : 'en')
const say = (name, values) => messages[language][name].replace(/\{(\w+)\}/g, (all, key) => values[key])
const locale = () => language === 'zh' ? 'zh-CN' : /^en/i.test(navigator.language) ? navigator.language : 'en'
const count = n => n.toLocaleString(locale())

function price(minor, currency) {
  const digits = settings.digits
  return (minor / Math.pow(10, digits)).toLocaleString(locale(), { style: 'currency', currency, minimumFractionDigits: digits, maximumFractionDigits: digits })
}

function moment(time, timeZone) {
  const format = { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', hourCycle: 'h23', timeZoneName: 'short' }
  try {
    return new Date(time).toLocaleString(locale(), Object.assign({ timeZone }, format)).replace(/日 (\S+) (\d\d:\d\d)$/, '日 $2（$1）')
  } catch (unknownZone) {
    return new Date(time).toLocaleString(locale(), format)
  }
}

function span(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000))
  const two = n => String(Math.floor(n)).padStart(2, '0')
  const clock = (seconds >= 3600 ? two(seconds / 3600 % 24) + ':' : '') + two(seconds / 60 % 60) + ':' + two(seconds % 60)
  return seconds >= 86400 ? say('days', { days: Math.floor(seconds / 86400), clock }) : clock
}

// Each reading of the server's clock is old when it arrives. So the highest offset is the best, and the page is never early.
let offset = null
let offsetInDoubt = true
const now = () => Date.now() + offset
function readClock(time) {
  const seen = time - Date.now()
  if (!isNaN(seen) && (offsetInDoubt || seen > offset || seen < offset - 10000)) offset = seen
  offsetInDoubt = offset === null
}

// request never throws. With no answer, or one that is not from Dibs, the status is 0.
async function request(url, options) {
  const answer = async () => {
    const response = await fetch(url, Object.assign({ credentials: 'omit' }, options))
    const body = response.status === 204 ? {} : await response.json()
    return { status: response.status, body, wait: 1000 * (response.headers.get('Retry-After') || 1), date: Date.parse(response.headers.get('Date')) }
  }
  const none = { status: 0, body: {}, wait: 2000 }
  return Promise.race([answer().catch(() => none), sleep(10000).then(() => none)])
}

const undecided = reply => reply.status === 0 || reply.status === 429 || reply.status >= 500
const randomKey = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), n => n.toString(36)).join('')
