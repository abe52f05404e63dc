// Waits in line for held mail: does a round of work, asks for the turn, and so on until it comes.

import { solve } from "./solver.js"

/**
 * The end of a wait. It has a message once the turn has come, and otherwise a detail that says what to do.
 * @typedef {{message?: string, location?: string, detail?: string}} Outcome
 */

const turnURL = new URL("../api/newsletter/turn", import.meta.url)
const pauseMilliseconds = 5000
const pause = () => new Promise(resume => setTimeout(resume, pauseMilliseconds))
let pageWaits = false

/**
 * Keeps trying through a lost connection or a restart of the server, until the ticket expires.
 * @param {string} ticket
 * @param {(ticket: string) => void} [onTicket] Is given each new ticket, which includes the work done so far.
 * @returns {Promise<Outcome>}
 */
export function waitInLine(ticket, onTicket) {
  pageWaits = true
  return wait(ticket, () => true, onTicket)
}

/**
 * Is for the solver, so that a reader gets their mail also on a page whose script knows nothing of tickets.
 * @param {string} ticket
 */
export const waitUnlessThePageDoes = ticket => wait(ticket, () => !pageWaits)

/**
 * @param {string} ticket
 * @param {() => boolean} isNeeded
 * @param {(ticket: string) => void} [onTicket]
 * @returns {Promise<Outcome>}
 */
async function wait(ticket, isNeeded, onTicket) {
  let solution = ""
  while (isNeeded()) {
    const reply = await ask(ticket, solution).catch(() => null)
    if (!reply || reply.status === 429 || reply.status >= 500) {
      await pause()
      continue
    }
    if (reply.status !== 202) return reply.body
    ticket = reply.body.ticket
    onTicket?.(ticket)
    if (reply.body.challenge) solution = await solve(reply.body.challenge)
    else await pause()
  }
  return {}
}

/**
 * @param {string} ticket
 * @param {string} solution
 */
async function ask(ticket, solution) {
  // Without a Content-Type it needs no preflight.
  const answer = await fetch(turnURL, { method: "POST", body: JSON.stringify({ ticket, solution }), signal: AbortSignal.timeout(30000) })
  return { status: answer.status, body: await answer.json() }
}
