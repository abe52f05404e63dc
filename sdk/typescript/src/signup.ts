// The browser's side of a signup. It needs no key, but the site must be in allowed_origins.

import type { Schemas } from "./types.js"

/** What each of the form's requests sends. */
export interface Bodies {
  subscribe: Schemas["PublicSignup"]
  resend: Schemas["PublicResend"]
  code: Schemas["CodeEntry"]
}

/** The end of a request. A success has a message, or for a code the next page. A failure has a detail that says what is wrong. */
export type Outcome = { message?: string; location?: string; detail?: string; field?: string }

/** The scripts that Assent's own forms use. */
export interface Scripts {
  "solver.js": { solve(challenge: unknown): Promise<string> }
  "assets/line.js": { waitInLine(ticket: string): Promise<Outcome> }
  "assets/hint.js": { offerHint(input: HTMLInputElement, output: Element, sentence: string, providers: string[]): void }
  "assets/countdown.js": {
    countDown(output: Element, button: HTMLButtonElement, seconds: number, sentence: string, language: string): void
  }
}

const at = (url: string, path: string) => `${url.replace(/\/+$/, "")}/${path}`

/** The scripts come from the server, so that they always fit its challenges and its words. */
export const load = <Path extends keyof Scripts>(url: string, path: Path): Promise<Scripts[Path]> =>
  import(/* webpackIgnore: true */ /* @vite-ignore */ at(url, path))

/** Returns the lists' wording, their fields and the form's labels. */
export async function describeForm(url: string, query: URLSearchParams): Promise<Schemas["SignupForm"]> {
  const response = await fetch(at(url, `api/newsletter/form?${query}`)).catch(cause => {
    throw new Error(`Assent did not answer. Is "${location.origin}" in its allowed_origins?`, { cause })
  })
  if (!response.ok) throw new Error(`Assent has no form for ${query}: it answered ${response.status}.`)
  return response.json()
}

/** Sends a request, solves the challenge if there is one, and waits in line if the mail is held. */
export async function send<A extends keyof Bodies>(url: string, action: A, body: Bodies[A], onWait: () => void): Promise<Outcome> {
  // Without a Content-Type it needs no preflight.
  const post = (solution?: string) =>
    fetch(at(url, `api/newsletter/${action}`), { method: "POST", body: JSON.stringify({ ...body, solution }) })
  let answer = await (await post()).json()
  if (answer.code === "challenge_required") {
    const { solve } = await load(url, "solver.js")
    answer = await (await post(await solve(answer.challenge))).json()
  }
  if (!answer.ticket) return answer
  onWait()
  const { waitInLine } = await load(url, "assets/line.js")
  return waitInLine(answer.ticket)
}

// A function keeps "$&" in a label from being read as a pattern.
export const fill = (sentence: string, value: string) => sentence.replace("%s", () => value)
