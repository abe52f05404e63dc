// "Did you mean gmail.com?" It only ever says so: the address goes as it was typed.
// Apps load this through the SDK's React form, so offerHint must keep its parameters.

/**
 * @param {HTMLInputElement} input
 * @param {Element} output
 * @param {string} sentence with %s for the domain
 * @param {string[]} providers
 */
export function offerHint(input, output, sentence, providers) {
  const show = () => {
    const meant = likelyProvider(input.value, providers)
    output.textContent = meant ? sentence.replace("%s", meant) : ""
  }
  input.addEventListener("input", () => (output.textContent = ""))
  input.addEventListener("blur", show)
  // Enter submits without leaving the field. The first press then only shows the hint, and the next one sends.
  input.form?.addEventListener("submit", event => {
    if (output.textContent) return
    show()
    if (!output.textContent) return
    event.preventDefault()
    event.stopImmediatePropagation()
  }, { capture: true })
  show()
}

/**
 * @param {string} address
 * @param {string[]} providers the commonest first
 */
export function likelyProvider(address, providers) {
  const typed = address.trim().toLowerCase().split("@")[1] ?? ""
  if (providers.includes(typed)) return
  const giants = providers.slice(0, 5).map(provider => split(provider)[0])
  const [typedName, typedEnding] = split(typed)
  return providers.find(provider => {
    if (!isOneSlip(typed, provider)) return false
    const [name, ending] = split(provider)
    // Next to a short or rarer name, and under another first letter, lie real domains.
    const distinct = giants.includes(name) || name.length > 7
    if (typedEnding === ending) return distinct && (typed[0] === name[0] || typed.startsWith(name[1] + name[0]))
    // So do they in another country.
    if (typedName === name) return ["com", "net"].includes(ending) && (distinct || typedEnding.length > 2)
    return !typed.includes(".")
  })
}

/** @param {string} domain */
const split = domain => [domain.split(".")[0], domain.replace(/^[^.]*\.?/, "")]

/**
 * One letter added, dropped or changed, or two swapped.
 * @param {string} a
 * @param {string} b
 */
function isOneSlip(a, b) {
  while (a && a[0] === b[0]) [a, b] = [a.slice(1), b.slice(1)]
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || a[1] + a[0] + a.slice(2) === b
}
