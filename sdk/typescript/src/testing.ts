// Plays the reader's part in an app's tests.

import type { Assent } from "./client.js"
import type { Schemas } from "./types.js"

/** A captured mail. Its token is the one in its link, for `consumeToken`. */
export type Mail = Schemas["CapturedMail"] & { token: string }

/** Names the test run on a live server. A throwaway server, which captures all mail, needs none. */
export type MailOptions = { runId?: string }

/** Returns the oldest mail to an address that no call has returned. It throws `not_found` after 8 seconds. */
export async function waitForMail(assent: Assent, email: string, { runId }: MailOptions = {}): Promise<Mail> {
  const mail = runId
    ? await assent.call("POST /v1/test-runs/{id}/wait", { path: { id: runId }, body: { email } })
    : await assent.call("POST /v1/inbox/wait", { body: { email } })
  return { ...mail, token: (mail.link && new URL(mail.link).searchParams.get("token")) || "" }
}

/** Opens a mail's link and presses the button on Assent's page, as a browser would. It throws if that fails. */
export async function pressButton({ link, code }: Pick<Mail, "link" | "code">): Promise<void> {
  if (!link) throw new Error("The mail has only a code, so use consumeCode.")
  const cookies = new Map<string, string>()
  const page = await visit(new URL(link), cookies)
  if (page.leadsTo) {
    throw new Error(`The link leads straight to ${page.leadsTo.origin}${page.leadsTo.pathname}, with no button. ` +
      "It has most likely been used already.")
  }
  const form = confirmForm(page.html)
  if (!form) {
    throw new Error(`The link's page has no button of Assent's. It says "${heading(page.html)}". ` +
      "If the page is your own, give the mail's token to consumeToken.")
  }
  if (form.needsCode) form.fields.set("code", code)
  const answer = await visit(new URL(form.action, page.url), cookies, form.fields)
  if (answer.status >= 400 || confirmForm(answer.html)) {
    throw new Error(`The button did not confirm. The page says "${heading(answer.html)}".`)
  }
}

/** Waits for the next mail to an address, and presses its button. */
export async function confirmMail(assent: Assent, email: string, options?: MailOptions): Promise<Mail> {
  const mail = await waitForMail(assent, email, options)
  await pressButton(mail)
  return mail
}

const mostRedirects = 10

/** Follows redirects with the cookies that they set, and stops at one that leaves the site. */
async function visit(url: URL, cookies: Map<string, string>, body?: URLSearchParams) {
  for (let redirects = 0; redirects < mostRedirects; redirects++) {
    const headers = { Cookie: [...cookies.values()].join("; "), Accept: "text/html" }
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" })
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0])
    const html = await response.text()
    const location = response.headers.get("Location")
    const next = location ? new URL(location, url) : undefined
    if (next?.origin !== url.origin) return { url, status: response.status, html, leadsTo: next }
    url = next
    body = undefined
  }
  throw new Error("The link redirects without end.")
}

function confirmForm(html: string) {
  const form = html.match(/<form\b[^>]*\baction="([^"]*\/api\/(?:newsletter|verify)\/confirm)"(.*?)<\/form>/s)
  if (!form) return undefined
  const fields = new URLSearchParams()
  for (const [input] of form[2].matchAll(/<input\b[^>]*\btype="hidden"[^>]*>/g)) {
    fields.set(input.match(/\bname="([^"]*)"/)?.[1] ?? "", input.match(/\bvalue="([^"]*)"/)?.[1] ?? "")
  }
  return { action: form[1], fields, needsCode: form[2].includes('name="code"') }
}

const heading = (html: string) => html.match(/<h1\b[^>]*>(.*?)<\/h1>/s)?.[1].trim() ?? "nothing"
