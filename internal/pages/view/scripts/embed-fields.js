// Adds a list's extra fields and its offer to the script tag's form. It is loaded only for a form that has either.

/** @typedef {{key: string, label: string, required: boolean, optional: boolean}} Field */
/** @typedef {{fields?: Field[], offer?: {key: string, name: string}, text: Record<string, string>}} Extras */

/**
 * Returns the part of the signup's body that the reader types into them.
 * @param {Extras} extras
 * @param {HTMLFormElement} form
 * @param {import("./embed-inbox.js").Make} make
 * @returns {() => object}
 */
export function addExtras({ fields = [], offer, text }, form, make) {
  // A function keeps "$&" in a label from being read as a pattern.
  /** @type {(sentence: string, value: string) => string} */
  const fill = (sentence, value) => sentence.replace("%s", () => value)
  const address = form.querySelector("[name=email]")?.parentElement
  const inputs = fields.map(({ key, label, required, optional }) => {
    const input = make("input", { name: "fields." + key, maxlength: "255", ...(required ? { required: "" } : {}) })
    address?.before(make("label", { class: "assent-field" }, optional ? fill(text.optional, label) : label, input))
    return { key, input }
  })
  if (offer) form.prepend(make("p", { class: "assent-offer" }, fill(text.promise, offer.name)))
  return () => ({ offer: offer?.key, fields: Object.fromEntries(inputs.map(({ key, input }) => [key, input.value])) })
}
