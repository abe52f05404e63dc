// Sends the import form without leaving its page. The chosen files so stay in the
// browser from the preview to the import, and no server has to keep them.

export {};

const form = /** @type {HTMLFormElement} */ (document.getElementById("import"));
const outcome = /** @type {HTMLElement} */ (document.getElementById("outcome"));
const fields = /** @type {HTMLFieldSetElement} */ (form.querySelector("fieldset"));

/** @param {string} id of a template on the page */
function showTemplate(id) {
  outcome.replaceChildren(/** @type {HTMLTemplateElement} */ (document.getElementById(id)).content.cloneNode(true));
}

/** Shows the answer as it arrives. @param {FormData} body */
async function send(body) {
  // A server that refuses an upload unread may only drop the connection, so the sign-in is checked first.
  const signedOut = (await fetch(form.action, { method: "HEAD" })).redirected;
  const response = await fetch(form.action, { method: "POST", body: signedOut ? null : body });
  if (response.redirected) {
    location.assign(response.url);
    return;
  }
  const reader = /** @type {ReadableStream<BufferSource>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let html = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    html += piece.value;
    const arrived = new DOMParser().parseFromString(html, "text/html").getElementById("outcome");
    if (arrived?.firstElementChild) outcome.replaceChildren(...arrived.children);
  }
  if (response.status === 413 && !html.includes('id="outcome"')) showTemplate("too-large");
  else if (outcome.lastElementChild?.matches(".progress")) throw new Error("the answer ended early");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const answers = outcome.querySelectorAll(".answers");
  fields.disabled = true;
  showTemplate("sending");
  outcome.scrollIntoView({ block: "nearest" });
  try {
    await send(body);
  } catch {
    showTemplate("cut-off");
    outcome.append(...answers);
  }
  fields.disabled = false;
  outcome.focus();
});

// A preview holds only for what it was made from, and answers only for their files.
form.addEventListener("input", (event) => {
  const keepsAnswers = /** @type {HTMLElement} */ (event.target).id !== "files";
  for (const part of [...outcome.children]) {
    if (!keepsAnswers || !part.matches(".answers, .obstacle")) part.remove();
  }
});
