// Solves Assent's proof of work: the counter whose PBKDF2 key starts as the challenge says.

/** @typedef {{parameters: {algorithm: string, nonce: string, salt: string, cost: number, keyPrefix: string}, ticket?: string}} Challenge */
/** @typedef {(password: Uint8Array<ArrayBuffer>, salt: Uint8Array<ArrayBuffer>, iterations: number) => Promise<ArrayBuffer>} Derive */

const triesAtOnce = 16
// Far more than any real challenge takes.
const mostTries = 100000
// This leaves the page's script time to send its request, and to start waiting in line by itself.
const headStartMilliseconds = 2000

/**
 * Returns the value for the field `solution`. The page stays responsive meanwhile.
 * In a flood the challenge has a ticket, and the wait in line then follows in the background.
 * @param {Challenge} challenge
 * @returns {Promise<string>}
 */
export async function solve({ ticket, ...challenge }) {
  const { algorithm, nonce, salt, cost, keyPrefix } = challenge.parameters
  if (algorithm !== "PBKDF2/SHA-256") throw new Error(`Assent: cannot solve a challenge in ${algorithm}`)
  // Browsers withhold WebCrypto from a page on plain HTTP.
  const derive = globalThis.crypto?.subtle ? deriveByWebCrypto : deriveByScript
  const saltBytes = fromHex(salt)
  /** @param {number} counter */
  const keyOf = async counter => toHex(await derive(fromHex(nonce + counter.toString(16).padStart(8, "0")), saltBytes, cost))

  for (let first = 0; first < mostTries; first += triesAtOnce) {
    const keys = await Promise.all(Array.from({ length: triesAtOnce }, (_, i) => keyOf(first + i)))
    const found = keys.findIndex(key => key.startsWith(keyPrefix))
    if (found < 0) continue
    if (ticket) setTimeout(() => waitInBackground(ticket), headStartMilliseconds)
    return btoa(JSON.stringify({ challenge, solution: { counter: first + found, derivedKey: keys[found] } }))
  }
  throw new Error("Assent: the challenge has no solution")
}

/** @param {string} ticket */
async function waitInBackground(ticket) {
  // This file is served both at the root and under assets/.
  /** @type {typeof import("./line.js")} */
  const { waitUnlessThePageDoes } = await import(import.meta.url.replace(/(assets\/)?solver\.js(\?.*)?$/, "assets/line.js"))
  await waitUnlessThePageDoes(ticket)
}

/** @param {string} hex */
const fromHex = hex => Uint8Array.from(hex.match(/../g) ?? [], pair => parseInt(pair, 16))
/** @param {ArrayBuffer} bytes */
const toHex = bytes => Array.from(new Uint8Array(bytes), byte => byte.toString(16).padStart(2, "0")).join("")

/** @type {Derive} */
async function deriveByWebCrypto(password, salt, iterations) {
  const key = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"])
  return crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt, iterations }, key, 256)
}

/**
 * The first block of PBKDF2 (RFC 8018), for a password and a salt of a few whole words.
 * @type {Derive}
 */
async function deriveByScript(password, salt, iterations) {
  await new Promise(resume => setTimeout(resume)) // lets the page draw
  const [inner, outer] = [0x36363636, 0x5c5c5c5c].map(pad => {
    const key = toWords(password), state = new Int32Array(8)
    for (let i = 0; i < 16; i++) block[i] = (key[i] ?? 0) ^ pad
    compress(initial, state)
    return state
  })
  const mac = new Int32Array(8), sum = new Int32Array(8)
  for (let round = 0; round < iterations; round++) {
    finish(inner, round ? mac : Int32Array.of(...toWords(salt), 1), mac)
    finish(outer, mac, mac)
    for (let i = 0; i < 8; i++) sum[i] ^= mac[i]
  }
  const key = new DataView(new ArrayBuffer(32))
  sum.forEach((word, i) => key.setInt32(4 * i, word))
  return key.buffer
}

/** @param {Uint8Array} bytes */
const toWords = bytes => Array.from({ length: bytes.length / 4 }, (_, i) => new DataView(bytes.buffer).getInt32(4 * i))

// SHA-256 (FIPS 180-4), whose constants are the fractions of the first primes' roots.
/** @type {number[]} */
const primes = []
for (let n = 2; primes.length < 64; n++) if (primes.every(prime => n % prime)) primes.push(n)
const initial = Int32Array.from(primes.slice(0, 8), prime => (Math.sqrt(prime) % 1) * 2 ** 32)
const constants = Int32Array.from(primes, prime => (Math.cbrt(prime) % 1) * 2 ** 32)
const block = new Int32Array(64)

/**
 * Ends a hash that has had one block, with a message that fits the second.
 * @param {Int32Array} state
 * @param {Int32Array} message
 * @param {Int32Array} result
 */
function finish(state, message, result) {
  for (let i = 0; i < 15; i++) block[i] = i < message.length ? message[i] : 0
  block[message.length] = 1 << 31
  block[15] = 512 + 32 * message.length
  compress(state, result)
}

/** @type {(word: number, by: number) => number} */
const rotate = (word, by) => (word >>> by) | (word << (32 - by))

/**
 * @param {Int32Array} state
 * @param {Int32Array} result
 */
function compress(state, result) {
  let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7]
  for (let i = 0; i < 64; i++) {
    if (i >= 16) {
      const x = block[i - 15], y = block[i - 2]
      block[i] = block[i - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + block[i - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10))
    }
    const t1 = (h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + block[i]) | 0
    const t2 = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0
    h = g; g = f; f = e; e = (d + t1) | 0
    d = c; c = b; b = a; a = (t1 + t2) | 0
  }
  result[0] = state[0] + a; result[1] = state[1] + b; result[2] = state[2] + c; result[3] = state[3] + d
  result[4] = state[4] + e; result[5] = state[5] + f; result[6] = state[6] + g; result[7] = state[7] + h
}
