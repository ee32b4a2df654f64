for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = "Copied";
  });
}

let typedIn = false;
addEventListener("input", () => (typedIn = true));

function showOutcome(panel) {
  // Not reload(), which would send the last form again.
  if (!typedIn) return location.replace(location.pathname);
  // Loading the page would empty the form that is being filled in.
  panel.querySelector("progress").hidden = true;
  const link = Object.assign(document.createElement("a"), { href: location.pathname, textContent: "See how it went" });
  panel.querySelector("[role=status]").replaceChildren(link);
}

async function follow(panel) {
  const response = await fetch(panel.dataset.job).catch(() => null);
  if (response && response.status < 500) {
    const job = await response.json();
    if (!["queued", "running"].includes(job.state)) return showOutcome(panel);
    panel.querySelector("progress").value = job.progress;
    panel.querySelector("[role=status]").textContent = job.message || "Waiting for a worker";
  }
  setTimeout(follow, 700, panel);
}
document.querySelectorAll("[data-job]").forEach(follow);

// Why the server would turn this form away, and so lose it. Otherwise its token is renewed.
function obstacleTo(form, address) {
  const request = new XMLHttpRequest();
  // Synchronous, because the answer decides whether the browser may leave the page.
  request.open("HEAD", address, false);
  try {
    request.send();
  } catch {
    return "unreachable";
  }
  const token = request.getResponseHeader("X-CSRFToken");
  if (!token) return request.status < 500 ? "signed-out" : "unreachable";
  for (const field of form.querySelectorAll("[name=csrfmiddlewaretoken]")) field.value = token;
}

function heldBack(form) {
  const dialog = document.getElementById("unsent");
  const obstacle = dialog && form.getAttribute("method") === "post" && obstacleTo(form, dialog.dataset.check);
  if (!obstacle || "signsOut" in form.dataset) return false;
  for (const text of dialog.querySelectorAll("[data-because]")) text.hidden = text.dataset.because !== obstacle;
  dialog.showModal();
  return true;
}

addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm;
  if ((question && !confirm(question)) || heldBack(form)) return event.preventDefault();
  if ("guard" in form.dataset) form.dataset.guard = "";
  if ("download" in form.dataset) followDownload();
});

async function fetched(selector) {
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  return new DOMParser().parseFromString(html, "text/html").querySelector(selector);
}

// A download leaves the page as it is, so only the log can tell how it went.
async function followDownload() {
  const status = document.getElementById("download-status");
  const earlier = document.getElementById("downloads").dataset.ended;
  Object.assign(status, { className: "notice", textContent: status.dataset.begun });
  let log;
  do {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    log = await fetched("#downloads");
    if (log) document.getElementById("downloads").replaceWith(log);
  } while (!log || log.dataset.ended === earlier);
  const ending = log.querySelector("[data-ending]");
  Object.assign(status, { className: ending.dataset.ending, textContent: ending.textContent });
}

const live = document.getElementById("live");
async function refresh() {
  const region = document.querySelector("[data-live]");
  // Replacing it would take the keyboard's focus away.
  if (live.checked && !document.hidden && !region.contains(document.activeElement)) {
    const fresh = await fetched("[data-live]");
    if (fresh && fresh.dataset.live !== region.dataset.live) return location.replace(location.pathname);
    if (fresh) region.replaceWith(fresh);
  }
  setTimeout(refresh, 4000);
}
if (live) {
  live.parentElement.hidden = false;
  setTimeout(refresh, 4000);
}

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

for (const form of document.querySelectorAll("[data-guard]")) {
  form.addEventListener("input", () => (form.dataset.guard = "dirty"));
  addEventListener("beforeunload", (event) => form.dataset.guard && event.preventDefault());
}

const source = document.querySelector(".code textarea");
source?.addEventListener("input", () => {
  const count = source.value.split("\n").length;
  if (source.rows === count + 2) return;
  source.rows = count + 2;
  source.previousElementSibling.textContent = Array.from({ length: count }, (_, at) => at + 1).join("\n");
});
for (const link of document.querySelectorAll("[data-line]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const lines = source.value.split("\n").slice(0, link.dataset.line);
    const end = lines.join("\n").length;
    source.focus({ preventScroll: true });
    source.setSelectionRange(end - lines.at(-1).length, end);
    const lineHeight = parseFloat(getComputedStyle(source).lineHeight);
    scrollBy(0, source.getBoundingClientRect().top + lines.length * lineHeight - innerHeight / 2);
  });
}
