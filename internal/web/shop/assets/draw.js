// drawIsRight recomputes a draw from its record, as docs/fairness.md specifies it, and finds a buyer's receipt in it.
window.drawIsRight = function (record, mine) {
  const fromHex = digits => Uint8Array.from(digits.match(/../g), pair => parseInt(pair, 16))

  function seedWasCommitted() {
    return sha256(['dibs-draw-v1', mine.sale, record.seed].join('\n')) === mine.commitment
  }

  function entriesGiveTheirHash() {
    const byNumber = record.entries.slice().sort((a, b) => a.number - b.number)
    const isWellFormed = (entry, i) => entry.number === i + 1 && /^[\w-]+$/.test(entry.item)
    const hash = sha256.create()
    byNumber.forEach(entry => hash.update([entry.number, entry.item, entry.quantity].join(',') + '\n'))
    return byNumber.every(isWellFormed) && hash.hex() === record.entries_hash
  }

  function orderFollowsFromSeed() {
    const seed = fromHex(record.seed)
    const message = new Uint8Array(40)
    message.set(fromHex(record.entries_hash))
    const numberField = new DataView(message.buffer, 36)
    const ranks = record.entries.map(entry => {
      numberField.setUint32(0, entry.number)
      return sha256.hmac(seed, message)
    })
    return ranks.every((rank, i) => i === 0 || ranks[i - 1] < rank)
  }

  function receiptIsInIt() {
    const rivals = record.entries.filter(entry => entry.item === mine.item && !entry.withdrawn)
    const entry = rivals[mine.position - 1]
    return Boolean(entry) && entry.number === mine.entry && entry.quantity === mine.quantity
  }

  return seedWasCommitted() && entriesGiveTheirHash() && orderFollowsFromSeed() && receiptIsInIt()
}
