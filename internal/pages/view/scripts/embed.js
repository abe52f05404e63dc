// Draws Assent's signup form in place of its script tag.
(async () => {
  "use strict"
  /** @typedef {{key: string, name: string, consent_text: string, wording: string, locale?: string, policy_url?: string, pending_url?: string, ask_first_name: boolean}} List */
  /** @typedef {import("./embed-inbox.js").Offer & import("./embed-fields.js").Extras & {lists: List[], fill: string, on_fill: string}} Offer */

  const script = document.currentScript
  if (!(script instanceof HTMLScriptElement)) return console.error('Assent: load embed.js without type="module".')
  const { list = "", locale = "", target } = script.dataset
  // Anybody can write the page's query, so a source that the server would refuse is passed over.
  const pageQuery = new URLSearchParams(location.search)
  const source = script.dataset.source || ["source", "utm_source"].map(name => pageQuery.get(name)?.trim() ?? "")
    .find(text => /^[^\p{Cc}\ufffd]{1,255}$/u.test(text)) || "embed"
  /** @param {string} path */
  const at = path => new URL(path, script.src).href

  const query = new URLSearchParams([["locale", locale], ["offer", script.dataset.offer ?? ""], ...list.split(/[\s,]+/).map(key => ["list", key])])
  const described = await fetch(at("api/newsletter/form?" + query)).catch(() => null)
  if (!described) {
    return console.error(`Assent: add "${location.origin}" at ${at("console/publisher")} or to allowed_origins. ` +
      `If it is there, check that this site's content policy has ${new URL(script.src).origin} in connect-src.`)
  }
  if (!described.ok) return console.error(`Assent: no form for data-list="${list}": ${described.status === 404 ? "no such list" : described.status}.`)
  /** @type {Offer} */
  const offer = await described.json()
  const { lists, text } = offer, several = lists.length > 1
  const id = "assent-" + Math.random().toString(36).slice(2)

  /** @type {import("./embed-inbox.js").Make} */
  const make = (tag, attributes, ...children) => {
    const element = document.createElement(tag)
    for (const name in attributes) element.setAttribute(name, attributes[name])
    element.append(...children)
    return element
  }
  /** @type {(label: string, input: Node) => Node} */
  const field = (label, input) => make("label", { class: "assent-field" }, label, input)
  /** @param {List} list */
  const choice = list => make("div", { class: "assent-choice" },
    make("label", {},
      make("input", { type: "checkbox", name: "list", value: list.key, ...(several ? {} : { required: "" }) }),
      make("span", { lang: list.locale ?? offer.locale }, several ? make("strong", {}, list.name, " ") : "", list.consent_text)),
    list.policy_url ? make("a", { href: list.policy_url, target: "_blank", rel: "noopener", title: text.new_tab }, text.policy) : "")

  // Browsers refuse a non-ASCII address in type="email".
  const email = make("input", {
    name: "email", inputmode: "email", autocomplete: "email", autocapitalize: "none", spellcheck: "false", required: "",
    "aria-describedby": `${id}-hint ${id}-problem`,
  })
  const firstName = make("input", { name: "first_name", autocomplete: "given-name" })
  const honeypot = make("input", { name: "website", tabindex: "-1", autocomplete: "off" })
  honeypot.style.setProperty("display", "none", "important")
  const hint = make("p", { class: "assent-hint", id: id + "-hint", role: "status" })
  const problem = make("p", { class: "assent-problem", id: id + "-problem", role: "alert" })
  const button = make("button", {}, text.subscribe)
  const form = make("form", { class: "assent-form", lang: offer.locale, dir: "auto", "aria-label": lists.map(list => list.name).join(", ") },
    lists.some(list => list.ask_first_name) ? field(text.first_name, firstName) : "",
    field(text.email, email), hint, honeypot,
    several ? make("fieldset", {}, make("legend", {}, text.choose), ...lists.map(choice)) : choice(lists[0]),
    problem, button)
  /** @type {typeof import("./embed-fields.js") | undefined} */
  const extras = (offer.fields || offer.offer) && await import(at("assets/embed-fields.js"))
  const typedExtras = extras?.addExtras(offer, form, make)

  /** @type {(action: string, body: object) => Promise<import("./embed-inbox.js").Answer>} */
  async function request(action, body) {
    // Without a Content-Type it needs no preflight.
    const post = (more = {}) => fetch(at("api/newsletter/" + action), { method: "POST", body: JSON.stringify({ ...body, ...more }) })
    let answer = await post()
    if (answer.status === 428) {
      /** @type {typeof import("./solver.js")} */
      const { solve } = await import(at("solver.js"))
      answer = await post({ solution: await solve((await answer.json()).challenge) })
    }
    return answer.json()
  }

  /**
   * Tells the reader that their mail is held, until its turn has come.
   * @type {(button: Element, ticket: string) => Promise<import("./embed-inbox.js").Answer>}
   */
  async function wait(button, ticket) {
    /** @type {typeof import("./line.js")} */
    const { waitInLine } = await import(at("assets/line.js"))
    const notice = make("p", { class: "assent-line", role: "status" })
    button.after(notice)
    notice.textContent = text.in_line
    return waitInLine(ticket).finally(() => notice.remove())
  }

  /**
   * Sends a form's request and shows any problem in it. A second press meanwhile gets no answer.
   * @type {import("./embed-inbox.js").Embed["send"]}
   */
  async function send(form, action, body) {
    const button = form.querySelector("button"), problem = form.querySelector(".assent-problem")
    if (form.ariaBusy || !button || !problem) return
    const label = button.textContent
    form.ariaBusy = "true"
    button.textContent = text.sending
    problem.textContent = ""
    const answer = await request(action, body)
      .then(answer => answer.ticket ? wait(button, answer.ticket) : answer)
      .catch(error => void console.error("Assent:", error)) ?? {}
    form.ariaBusy = null
    button.textContent = label
    if (!answer.message && !answer.location) problem.textContent = answer.detail ?? text.failed
    return answer
  }

  form.addEventListener("submit", async event => {
    event.preventDefault()
    const chosen = new FormData(form).getAll("list"), ticked = lists.filter(list => chosen.includes(list.key))
    if (ticked.length === 0) {
      problem.textContent = text.no_list
      return
    }
    const keys = ticked.map(list => list.key)
    /** @type {Promise<typeof import("./embed-inbox.js") | null>} */
    const loading = import(at("assets/embed-inbox.js")).catch(() => null)
    const typed = email.value
    const answer = await send(form, "subscribe", {
      email: typed, first_name: firstName.value, website: honeypot.value, source, locale: offer.locale,
      consent: true, lists: keys, wordings: ticked.map(list => list.wording), ...typedExtras?.(),
    })
    email.ariaInvalid = String(answer?.field === "email")
    if (answer?.field === "email") email.focus()
    if (!answer?.message) return
    const next = await loading
    email.value = typed // The field may have been edited during a wait in line, but the mail goes to what was sent.
    if (next) next.showCheckInbox({ offer, form, email, make, send }, keys, answer.message)
    else form.replaceChildren(make("p", { class: "assent-done", role: "status" }, answer.message))
    const own = ticked.find(list => list.pending_url)?.pending_url
    if (own) location.assign(own)
  })
  email.addEventListener("focus", async () => {
    /** @type {typeof import("./hint.js")} */
    const { offerHint } = await import(at("assets/hint.js"))
    offerHint(email, hint, text.hint, offer.providers)
  }, { once: true })

  const styles = `
.assent-form{display:grid;gap:.5em;max-width:28em;text-align:start}
.assent-form :is(p,fieldset){margin:0;padding:0;border:0;min-width:0}
.assent-field{display:grid;gap:.25em}
.assent-field input,.assent-form button{box-sizing:border-box;width:100%;min-height:2.75em;padding:0 .75em;border:1px solid #808080;border-radius:.4em;font:inherit}
.assent-form button{background:${offer.fill};color:${offer.on_fill};font-weight:600;cursor:pointer}
.assent-form .assent-quiet{background:none;color:inherit}
.assent-form :disabled{opacity:.55;cursor:default}
.assent-form a{color:inherit;text-decoration:underline}
.assent-inbox{gap:1em;overflow-wrap:anywhere}
.assent-inbox .assent-hint:empty{display:none}
.assent-hint{min-height:1.5em;font-size:.875em;line-height:1.5}
.assent-choice label{display:flex;gap:.6em;align-items:baseline;padding:.3em 0}
.assent-choice strong{display:block}
.assent-choice a{margin-inline-start:2em;font-size:.875em}
.assent-problem:not(:empty){border-inline-start:3px solid #e03e2d;padding:0 .6em;font-weight:600}`
  // A sheet made in this way needs no exception in the site's content policy, and :where lets the site's own rules win.
  /** @param {string} prefix adds to the weight of each selector */
  const addStyles = prefix => {
    if (!document.adoptedStyleSheets) return
    const sheet = new CSSStyleSheet()
    sheet.replaceSync(styles.replace(/^.+?(?=\{)/gm, prefix + ":where($&)"))
    document.adoptedStyleSheets.push(sheet)
  }
  // A CSS reset wins too, and leaves a button that looks like a text field. The styles then outweigh
  // rules that name only an element. A rule that names a class still wins.
  const undoReset = () => getComputedStyle(button).backgroundColor === "rgba(0, 0, 0, 0)" && addStyles("html body ")
  addStyles("")
  if (document.readyState === "loading" && target) await new Promise(parsed => document.addEventListener("DOMContentLoaded", parsed))
  const place = target ? document.querySelector(target) : script.closest("body") && script
  if (!place) return console.error("Assent: put the script tag in the body, or name an element that exists in data-target.")
  place.insertAdjacentElement(target ? "beforeend" : "afterend", form)
  undoReset()
  addEventListener("load", undoReset)
})()
