// Counts down to the moment when another mail can be asked for.
// Apps load this through the SDK's React form, so countDown must keep its parameters.

/**
 * @param {HTMLElement} output
 * @param {HTMLButtonElement} button which is disabled until then
 * @param {number} seconds
 * @param {string} sentence with %s for the time that is left
 * @param {string} language
 */
export function countDown(output, button, seconds, sentence, language) {
  // The clock is read each time, as timers stand still in a background tab.
  const end = Date.now() + seconds * 1000
  const show = () => {
    const left = Math.ceil((end - Date.now()) / 1000)
    const [count, unit] = left > 60 ? [Math.ceil(left / 60), "minute"] : [left, "second"]
    const words = count.toLocaleString(language, { style: "unit", unit, unitDisplay: "long" })
    output.textContent = left > 0 ? sentence.replace("%s", words) : ""
    button.disabled = left > 0
    if (left > 0) setTimeout(show, 1000)
  }
  show()
}
