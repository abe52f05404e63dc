// The waiting page. Without this script, its button asks for the turn.

import { waitInLine } from "./line.js"

const field = document.querySelector("input[name=ticket]")
// A preview of the page has no ticket in its URL, and must stay put.
if (field instanceof HTMLInputElement && field.form && new URLSearchParams(location.search).has("ticket")) {
  const { form } = field
  form.hidden = true
  try {
    const { location: next } = await waitInLine(field.value, ticket => {
      field.value = ticket
      history.replaceState(null, "", "?ticket=" + ticket) // A reload then keeps the work that is done.
    })
    // Back should lead to the form, not into the line again. Without a next page, the server says what went wrong.
    if (next) location.replace(next)
    else form.submit()
  } catch (error) {
    form.hidden = false
    throw error
  }
}
