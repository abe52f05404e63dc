"use client"

import { type FormEvent, useEffect, useId, useRef, useState } from "react"
import { useRequest, useScript } from "./hooks.js"
import { fill } from "./signup.js"
import type { Schemas } from "./types.js"

export interface CheckInboxProps {
  url: string
  form: Schemas["SignupForm"]
  /** The address that the mail went to, as it was typed. */
  email: string
  lists: string[]
  message?: string
  /** Leads back to the form. */
  onWrongAddress(): void
  id?: string
  className?: string
}

/** Follows a signup. The reader can correct the address, type the code, or ask for the mail again. */
export function CheckInbox({ url, form, email, lists, message, onWrongAddress, id, className }: CheckInboxProps) {
  const { text, locale } = form
  const code = useRequest(url, "code", text.failed)
  const resend = useRequest(url, "resend", text.failed)
  const [resends, setResends] = useState(0)
  const problemId = useId()
  const notice = useRef<HTMLParagraphElement>(null)
  const hint = useRef<HTMLParagraphElement>(null)
  const codeInput = useRef<HTMLInputElement>(null)
  const resendButton = useRef<HTMLButtonElement>(null)
  const wait = useRef<HTMLDivElement>(null)
  const webmail = form.webmail?.find(site => site.domains.includes(email.toLowerCase().split("@")[1]))

  // The button that had the focus is now hidden or disabled.
  useEffect(() => notice.current?.focus(), [resends])
  useScript(url, "assets/hint.js", email, ({ offerHint }) => {
    const typed = Object.assign(document.createElement("input"), { value: email })
    if (hint.current) offerHint(typed, hint.current, text.hint, form.providers)
  })
  useScript(url, "assets/countdown.js", resends, ({ countDown }) => {
    if (wait.current && resendButton.current) {
      countDown(wait.current, resendButton.current, form.resend_after ?? 0, text.ask_again_in, locale)
    }
  })

  async function confirm(event: FormEvent) {
    event.preventDefault()
    const outcome = await code.run({ email, code: codeInput.current?.value ?? "", locale })
    if (outcome?.location) location.assign(outcome.location)
    else codeInput.current?.select()
  }

  async function askAgain(event: FormEvent) {
    event.preventDefault()
    if (await resend.run({ email, lists, locale })) setResends(count => count + 1)
  }

  return (
    <div id={id} className={className} lang={locale} data-status="sent">
      <p ref={notice} role="status" tabIndex={-1}>{message}</p>
      <p>
        <strong style={{ overflowWrap: "anywhere" }}>{email}</strong>{" "}
        <button type="button" onClick={onWrongAddress}>{text.wrong_address}</button>
      </p>
      <p ref={hint} role="status" />
      {webmail && (
        <p><a href={webmail.url} target="_blank" rel="noopener noreferrer" title={text.new_tab}>{fill(text.open_webmail, webmail.name)}</a></p>
      )}
      <form aria-busy={code.isBusy} onSubmit={confirm}>
        <label>
          {text.code}{" "}
          <input ref={codeInput} name="code" inputMode="numeric" autoComplete="one-time-code" required aria-describedby={problemId} />
        </label>
        <button>{code.isBusy ? text.sending : text.confirm}</button>
        <div id={problemId} role="alert">{code.state.detail}</div>
      </form>
      <form aria-busy={resend.isBusy} onSubmit={askAgain}>
        <p>{text.no_email}</p>
        <button ref={resendButton} name="resend">{resend.isBusy ? text.sending : text.resend}</button>
        <div ref={wait} />
        <div role="alert">{resend.state.detail}</div>
        <div role="status">{resend.state.status === "in_line" && text.in_line}</div>
      </form>
    </div>
  )
}
