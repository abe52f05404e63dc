// Runs on every page of the console.

export {};

// Back can bring a page out of the browser's memory, with a person on it who has been erased since.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

// A refused form's page answers a POST, so Back to it would offer to send that again. It leads to the form instead.
const formPage = document.querySelector("main")?.dataset.formPage;
if (formPage) history.replaceState(null, "", formPage);

/**
 * What a settings form last sent. It is `stopped` once the sign-in page has answered it.
 * @typedef {{ page: string, values: Record<string, string>, stopped?: boolean }} Draft
 */

const draftKey = "assent-draft";

/** Keeps what was typed into a settings form in this tab, and puts it back after an expired sign-in. */
function keepDraft() {
  /** @type {Draft | null} */
  const draft = JSON.parse(sessionStorage.getItem(draftKey) ?? "null");
  if (draft && document.querySelector('form[action$="/sign-in"]')) {
    sessionStorage.setItem(draftKey, JSON.stringify({ ...draft, stopped: true }));
  } else if (!draft?.stopped) {
    sessionStorage.removeItem(draftKey);
  }
  const form = document.querySelector('[name="revision"]')?.closest("form");
  if (!form) return;
  const page = String(new FormData(form).get("form_page"));
  // The revision is kept too, so that a change that somebody else saved meanwhile is not overwritten unseen.
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll('[name]:enabled:not([type="hidden"]), [name="revision"]')
  );
  /** @param {HTMLInputElement} control */
  const valueOf = (control) => (control.type === "checkbox" && !control.checked ? "" : control.value);

  if (draft?.stopped && draft.page === page) {
    sessionStorage.removeItem(draftKey);
    for (const control of controls) {
      const typed = draft.values[control.name];
      if (typed === undefined || typed === valueOf(control)) continue;
      if (control.type === "checkbox") control.checked = typed !== "";
      else control.value = typed;
      control.closest("details")?.setAttribute("open", "");
    }
  }
  form.addEventListener("submit", (event) => {
    if (event.submitter?.hasAttribute("formtarget")) return; // A preview leaves this page as it is.
    const values = Object.fromEntries([...controls].map((control) => [control.name, valueOf(control)]));
    sessionStorage.setItem(draftKey, JSON.stringify({ page, values }));
  });
}

const local = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

/** Shows each <time> in the browser's time zone. The server writes UTC, which stays as the tooltip. */
function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    if (time.title) continue;
    time.title = time.textContent ?? "";
    time.textContent = local.format(new Date(time.dateTime));
  }
}

showLocalTimes();
// An import's preview arrives after the page has loaded.
new MutationObserver(showLocalTimes).observe(document.body, { childList: true, subtree: true });

// This comes last, because a browser that blocks storage throws here.
keepDraft();
