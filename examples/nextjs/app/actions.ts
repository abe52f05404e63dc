"use server"

import { AssentError } from "@assent-mail/sdk"
import { redirect } from "next/navigation"
import { assent, weekly } from "@/lib/assent"
import { addUser, noteVerification } from "@/lib/users"
import type { Outcome } from "./outcomes"

// A server action is always a POST. Its key was made with the form, so a double click counts once.

export async function signUp(form: FormData) {
  const user = addUser(String(form.get("email")))
  const subscribe = form.has("newsletter") ? { lists: [weekly.key], form_version: weekly.formVersion, source: "signup" } : undefined
  const outcome = await assent
    .createVerification({ user_id: user.id, email: user.email, subscribe }, { idempotencyKey: String(form.get("key")) })
    .then(() => "sent", failure)
  redirect(`/done/${outcome}`)
}

export async function verify(form: FormData) {
  const outcome = await assent
    .consumeToken({ token: String(form.get("token")) }, { idempotencyKey: String(form.get("key")) })
    .then(noteVerification)
    .then(() => "verified", failure)
  redirect(`/done/${outcome}`)
}

function failure(error: unknown): Outcome {
  if (!(error instanceof AssentError)) throw error
  if (error.code === "cooldown") return "sent" // a mail went out less than a minute ago
  if (error.code === "already_consumed") return "used"
  if (error.code === "expired" || error.code === "not_found" || error.field === "token") return "ended"
  if (error.field === "email") return "mistyped"
  console.error("Assent:", error)
  return "failed"
}
