// Sends forms to the REST API, puts its errors beside their fields, and follows a running job.
// Text from the service reaches the page through textContent only.

const PAGES = ["network", "evaluation", "comparison", "self"];
const SILENCE = { detail: "The service did not answer. Try again." };

// On a dataset's page, the form that says how the file is read. Every other form there applies it first.
const reading = document.getElementById("reading");

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const named = (form, name) => form?.querySelector(`[name="${CSS.escape(name)}"]`);
const isToggle = (input) => ["checkbox", "radio"].includes(input.type);

function button(label, act) {
  return element("button", { type: "button", textContent: label, onclick: act });
}

// Both a cancel's answer and the poll that sees it ask for this.
let reloading = false;
function reload() {
  if (!reloading) location.reload();
  reloading = true;
}

// Asking the service

// XMLHttpRequest, because fetch cannot tell how much of an upload has gone.
function call(method, url, body, form) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) =>
      setBusy(form, loaded < total ? `Uploading: ${Math.floor((100 * loaded) / total)}%` : "Reading…");
    request.onloadend = () =>
      request.status >= 200 && request.status < 300 ? resolve(request.response) : reject(request.response ?? SILENCE);
    request.send(body);
  });
}

function post(form, busy = form) {
  const body = form.querySelector("[name]") ? new FormData(form) : null;
  const bytes = [...(body?.values() ?? [])].reduce((sum, value) => sum + (value.size ?? 0), 0);
  const { maxBytes, tooLarge } = document.body.dataset;
  if (bytes > Number(maxBytes)) throw { field: "file", detail: tooLarge }; // browsers hide an early refusal
  return call(form.dataset.method ?? "POST", form.getAttribute("action"), body, busy);
}

async function submit(form) {
  if (form.dataset.dependents && !(await mayDelete(form))) return;
  if (form.hasAttribute("data-reads")) {
    await post(reading, form);
    if (reading.dataset.reshaped) {
      sessionStorage.setItem("notice", "The file was read anew. Check its columns, then go on.");
      return reload();
    }
  }
  const answer = await post(form);
  if (form.dataset.then === "reload") return reload();
  const made = form.dataset.then ?? answer.links[PAGES.find((name) => name in answer.links)];
  location.assign(made.replace(/^\/v1/, ""));
}

async function mayDelete(form) {
  const count = (query) => call("GET", form.dataset.dependents + query, null, form);
  const [going, all] = await Promise.all([count("?keep_copies=true"), count("")]);
  const counted = (number, kinds) => `${number} ${number === 1 ? kinds.slice(0, -1) : kinds}`;
  const along = Object.entries(going).flatMap(([kinds, number]) => (number ? [counted(number, kinds)] : []));
  const made = along.length ? `This also deletes ${new Intl.ListFormat("en").format(along)}.` : "Nothing else goes with it.";
  const copies = all.datasets ? ` What stays: ${counted(all.datasets, "corrected datasets")}, with all results.` : "";
  return confirm(`Delete “${form.dataset.name}”? ${made}${copies} This cannot be undone.`);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "get") return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  clearProblem();
  setBusy(form, "Working…");
  try {
    await submit(form);
  } catch (problem) {
    if (problem instanceof Error) throw problem;
    showProblem(form, problem);
  } finally {
    setBusy(form, "");
  }
});

// Answering the user

function setBusy(form, text) {
  form.toggleAttribute("aria-busy", Boolean(text));
  const status = form.querySelector(".status");
  if (status) status.textContent = text;
}

function clearProblem() {
  document.getElementById("problem")?.remove();
  document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
}

function ask(place, text, buttons) {
  const box = element("div", { id: "problem", className: "error" });
  box.setAttribute("role", "alert");
  box.append(element("p", { textContent: text }), ...buttons);
  place.append(box);
  reveal(box);
  buttons[0]?.focus();
}

function reveal(node) {
  for (let part = node.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
}

function showProblem(form, { field, detail, choices = [] }) {
  const found = field && (named(form, field) ?? named(reading, field));
  const input = found?.closest(".field") && found;
  const buttons = choices.map(({ label, options }) => button(label, () => choose(form, options)));
  if (input && input.form !== form && !buttons.length) {
    buttons.push(button(`${form.querySelector(".row button").textContent} with this`, () => form.requestSubmit()));
  }
  const beside = input && !choices.length;
  ask(beside ? input.closest(".field") : (form.querySelector(".drop") ?? form), detail, buttons);
  if (!beside) return;
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-errormessage", "problem");
  input.focus();
}

// Enter the options of a choice that the service offered, and send the form again.
function choose(form, options) {
  for (const [name, value] of Object.entries(options)) {
    const input = named(form, name) ?? named(reading, name) ?? form.appendChild(element("input", { type: "hidden", name }));
    if (isToggle(input)) input.checked = value;
    else input.value = value ?? "";
    if (input.type !== "hidden") input.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.requestSubmit();
}

// The forms

function watchReading() {
  reading.addEventListener("input", ({ target }) => {
    if (!target.closest("[data-keeps-columns]")) reading.dataset.reshaped = "yes";
    if (!target.closest("[data-renames-columns]")) return;
    for (const list of reading.querySelectorAll("[data-roles] select")) {
      list.replaceWith(element("input", { id: list.id, name: list.name, placeholder: "Work it out" }));
    }
  });
  for (const offer of reading.querySelectorAll("[data-options]")) {
    offer.onclick = () => choose(reading, JSON.parse(offer.dataset.options));
  }
}

// Fields that belong to some choices of a list only. A disabled field is not sent.
function showWhatApplies() {
  for (const group of document.querySelectorAll("fieldset[data-when]")) {
    const [name, values] = group.dataset.when.split("=");
    group.disabled = group.hidden = !values.split("|").includes(named(group.form, name).value);
  }
}

// Keep what was entered for as long as the tab lives, so that going back finds it.
function remember(form) {
  const key = `${location.pathname}${location.search}#${form.id}`;
  const inputs = [...form.querySelectorAll("[name]:not([type=hidden], [type=file], [name=name])")];
  const kept = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const slot = (input) => (input.type === "checkbox" ? `${input.name}=${input.value}` : input.name);
  const state = (input) => (isToggle(input) && !input.checked ? null : input.value);
  for (const input of inputs) {
    const value = kept[slot(input)];
    if (value === undefined || value === state(input)) continue;
    if (isToggle(input)) input.checked = value === input.value;
    else input.value = value;
    reveal(input);
  }
  const keep = ({ target }) => {
    if (inputs.includes(target)) kept[slot(target)] = state(target);
    sessionStorage.setItem(key, JSON.stringify(kept));
  };
  form.addEventListener("input", keep);
}

function acceptFiles(form) {
  const place = form.querySelector(".drop");
  const put = (name, file) => {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    named(form, name).files = transfer.files;
  };
  const upload = (log, nodes) => {
    put("file", log);
    if (nodes) put("nodes", nodes);
    form.requestSubmit();
  };
  const take = ([...files]) => {
    clearProblem();
    if (files.length === 1) return upload(files[0]);
    if (files.length > 2) return ask(place, "Choose one log, with at most one node table.", []);
    const answers = files.map((file, at) => button(file.name, () => upload(file, files[1 - at])));
    if (files.length) ask(place, "Which is the log? The other is taken as its node table.", answers);
  };
  named(form, "file").addEventListener("change", ({ target }) => take(target.files));
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (event.target.matches?.("input[type=file]")) return;
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files);
    });
  }
  form.querySelector("[data-example]").addEventListener("click", async ({ target }) => {
    const name = target.dataset.example;
    form.reset();
    upload(new File([await (await fetch(`/${name}`)).blob()], name));
  });
}

// Results

async function follow(panel) {
  const [bar, steps] = [panel.querySelector("progress"), panel.querySelector("ol")];
  for (;;) {
    const job = await fetch(`${panel.dataset.job}?wait=0.5`)
      .then((response) => (response.status < 500 ? response.json() : null))
      .catch(() => null);
    if (!job) {
      await new Promise((resume) => setTimeout(resume, 2000)); // the service may be restarting
      continue;
    }
    if (!["queued", "running"].includes(job.state)) return reload();
    const step = job.step ?? "waiting for a worker";
    bar.value = job.progress;
    if (steps.lastElementChild.textContent !== step) {
      steps.append(element("li", { textContent: step }));
      if (steps.children.length > 6) steps.firstElementChild.remove();
    }
  }
}

function fitToContents(frame) {
  const fit = () => {
    const body = frame.contentDocument?.body;
    if (body) new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 4}px`)).observe(body);
  };
  frame.addEventListener("load", fit);
  fit();
}

if (reading) watchReading();
document.querySelectorAll("form[data-remember]").forEach(remember);
document.querySelectorAll("form.upload").forEach(acceptFiles);
document.querySelectorAll("[data-job]").forEach(follow);
document.querySelectorAll("iframe").forEach(fitToContents);
document.addEventListener("input", showWhatApplies);
showWhatApplies();
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
if (sessionStorage.getItem("notice")) {
  const notice = element("p", { className: "notice warn", textContent: sessionStorage.getItem("notice") });
  notice.setAttribute("role", "status");
  document.querySelector("main").prepend(notice);
  sessionStorage.removeItem("notice");
}
