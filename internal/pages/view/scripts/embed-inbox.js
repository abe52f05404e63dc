// The embed's "Check your inbox", which takes the form's place after a signup.

import { offerHint } from "./hint.js"
import { countDown } from "./countdown.js"

/**
 * @typedef {object} Offer
 * @property {string} locale
 * @property {Record<string, string>} text
 * @property {string[]} providers
 * @property {{name: string, url: string, domains: string[]}[]} [webmail]
 * @property {number} [resend_after]
 *
 * @typedef {{message?: string, detail?: string, field?: string, location?: string, ticket?: string}} Answer
 * @typedef {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Record<string, string>, ...children: (Node | string)[]) => HTMLElementTagNameMap[Tag]} Make
 *
 * @typedef {object} Embed
 * @property {Offer} offer
 * @property {HTMLFormElement} form
 * @property {HTMLInputElement} email
 * @property {Make} make
 * @property {(form: HTMLFormElement, action: string, body: object) => Promise<Answer | undefined>} send
 */

/**
 * @param {Embed} embed
 * @param {string[]} lists the keys that were asked for
 * @param {string} message the server's answer
 */
export function showCheckInbox({ offer, form, email, make, send }, lists, message) {
  const { text, locale } = offer, address = email.value.trim()
  const webmail = offer.webmail?.find(site => site.domains.includes(address.toLowerCase().split("@")[1]))

  const done = make("p", { class: "assent-done", role: "status", tabindex: "-1" }, message)
  const change = make("a", { href: "#" }, text.wrong_address)
  const hint = make("p", { class: "assent-hint", role: "status" })
  const code = make("input", { name: "code", inputmode: "numeric", autocomplete: "one-time-code", required: "" })
  const problem = () => make("p", { class: "assent-problem", role: "alert" })
  const codeForm = make("form", { class: "assent-form" },
    make("label", { class: "assent-field" }, text.code, code), problem(), make("button", {}, text.confirm))
  const wait = make("p", { class: "assent-hint" })
  const resend = make("button", { class: "assent-quiet" }, text.resend)
  const resendForm = make("form", { class: "assent-form" }, make("p", {}, text.no_email), problem(), resend, wait)
  const panel = make("div", { class: "assent-form assent-inbox", lang: locale, dir: "auto" },
    done,
    make("p", {}, make("strong", {}, address), " ", change), hint,
    webmail ? make("a", { href: webmail.url, target: "_blank", rel: "noopener noreferrer", title: text.new_tab },
      text.open_webmail.replace("%s", webmail.name)) : "",
    codeForm, resendForm)

  const startWait = () => countDown(wait, resend, offer.resend_after ?? 0, text.ask_again_in, locale)
  change.addEventListener("click", event => {
    event.preventDefault()
    panel.replaceWith(form)
    email.focus()
  })
  codeForm.addEventListener("submit", async event => {
    event.preventDefault()
    const answer = await send(codeForm, "code", { email: address, code: code.value, locale })
    if (answer?.location) location.assign(answer.location)
    else code.select()
  })
  resendForm.addEventListener("submit", async event => {
    event.preventDefault()
    const answer = await send(resendForm, "resend", { email: address, lists, locale })
    if (!answer?.message) return
    done.textContent = answer.message
    done.focus()
    startWait()
  })

  offerHint(make("input", { value: address }), hint, text.hint, offer.providers)
  startWait()
  form.replaceWith(panel)
  done.focus()
}
