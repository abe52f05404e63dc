// What scripts add to the hosted forms, all of which work without them.

import { offerHint } from "./hint.js"

const email = document.querySelector("input[name=email]")
const hint = document.getElementById("hint")
if (email instanceof HTMLInputElement && hint) {
  offerHint(email, hint, hint.dataset.sentence ?? "", hint.dataset.providers?.split(" ") ?? [])
}

const wait = document.getElementById("countdown")
const resend = wait?.parentElement?.querySelector("button")
if (wait && resend) {
  const { seconds, sentence = "" } = wait.dataset
  import("./countdown.js").then(({ countDown }) => countDown(wait, resend, Number(seconds), sentence, document.documentElement.lang))
}

// A form's fields hide its members of the same name, and another site may have named them.
/** @param {HTMLFormElement} form */
const send = form => HTMLFormElement.prototype.submit.call(form)

/** @param {import("./solver.js").Challenge} challenge */
const solve = async challenge => (await import("./solver.js")).solve(challenge)

const field = document.querySelector("input[name=solution]")
if (field instanceof HTMLInputElement && field.form) {
  const { challenge } = field.dataset
  if (challenge) carryOn(field.form, field, challenge)
  else if (challenge === undefined) solveWhileTyping(field.form, field)
}

/**
 * The challenge page.
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} field
 * @param {string} challenge
 */
async function carryOn(form, field, challenge) {
  field.value = await solve(JSON.parse(challenge))
  // This page answers a POST, so Back would offer to send that again. It leads to the signup form instead.
  history.replaceState(null, "", new URL("../", import.meta.url))
  send(form)
}

/**
 * If anything fails here the form goes without a solution, and gets the challenge page.
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} field
 */
function solveWhileTyping(form, field) {
  /** @type {Promise<string> | undefined} */
  let solution
  const start = () => (solution ??= solveIfDue().catch(() => ""))
  form.addEventListener("input", start)
  form.addEventListener("submit", async event => {
    event.preventDefault()
    if (form.ariaBusy) return
    form.ariaBusy = "true"
    field.value = await start()
    // It is good once, and the reader may come back to this page.
    form.ariaBusy = null
    solution = undefined
    send(form)
  })
}

async function solveIfDue() {
  const answer = await fetch(new URL("../api/newsletter/challenge", import.meta.url), { signal: AbortSignal.timeout(5000) })
  return answer.status === 200 ? solve(await answer.json()) : ""
}
