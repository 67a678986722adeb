// Sends forms to the REST API, puts its errors beside their fields, and follows a running job.
// Text from the service reaches the page through textContent only.

const PAGES = ["network", "evaluation", "comparison", "self"];
const SILENCE = { detail: "The service did not answer. Try again." };

// On a dataset's page, the form that says how the file is read. Every other form there applies it first.
const reading = document.getElementById("reading");
const UNSAVED = `${location.pathname}#unsaved`;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const named = (form, name) => form?.querySelector(`[name="${CSS.escape(name)}"]`);
const isToggle = (input) => ["checkbox", "radio"].includes(input.type);
const shortTime = (moment) => new Date(moment).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function button(label, act) {
  return element("button", { type: "button", textContent: label, onclick: act });
}

// Both a cancel's answer and the poll that sees it ask for this.
let reloading = false;
function reload(notice) {
  if (notice) sessionStorage.setItem("notice", notice);
  if (!reloading) location.reload();
  reloading = true;
}

// Asking the service

// XMLHttpRequest, because fetch cannot tell how much of an upload has gone. Resolves to the finished request.
function send(method, url, body, busy, headers = {}) {
  const bytes = [...(body?.values() ?? [])].reduce((sum, value) => sum + (value.size ?? 0), 0);
  const { maxBytes, tooLarge } = document.body.dataset;
  if (bytes > Number(maxBytes)) throw { field: "file", detail: tooLarge }; // browsers hide an early refusal
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    for (const [name, value] of Object.entries({ ...headers, "Tempoloom-Page": "1" })) request.setRequestHeader(name, value);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) =>
      setBusy(busy, loaded < total ? `Uploading: ${Math.floor((100 * loaded) / total)}%` : "Reading…");
    request.onloadend = async () => {
      if (request.status >= 200 && request.status < 300) resolve(request);
      else reject(request.response ?? (await changedFile(body)) ?? SILENCE);
    };
    request.send(body);
  });
}

// A browser sends no file that has changed since it was chosen, and does not say why.
async function changedFile(body) {
  for (const [field, file] of body ?? []) {
    if (!file.size || (await head(file))) continue;
    return { field, detail: `“${file.name}” has changed or moved since you chose it. Choose it again.` };
  }
}

// A file's first bytes, or null if it cannot be read.
const head = (file) => file.slice(0, 9).arrayBuffer().then((bytes) => new Uint8Array(bytes), () => null);

const call = async (...request) => (await send(...request)).response;

// Resolves to the dataset. Readings are sent one at a time, each on top of the last that this page has seen.
let lastReading = Promise.resolve();
function putReading(fields, busy) {
  const put = async () => {
    const choices = sessionStorage.getItem(UNSAVED);
    const request = await send("PUT", reading.getAttribute("action"), fields(), busy, { "If-Match": reading.dataset.tag });
    reading.dataset.tag = request.getResponseHeader("ETag");
    if (sessionStorage.getItem(UNSAVED) === choices) sessionStorage.removeItem(UNSAVED);
    return request.response;
  };
  return (lastReading = lastReading.then(put, put));
}

async function submit(form) {
  if (form.dataset.dependents && !(await mayDelete(form))) return;
  if (form === reading || form.hasAttribute("data-reads")) {
    const dataset = await putReading(() => new FormData(reading), form);
    if (form === reading) return reload();
    if (reading.dataset.reshaped) return reload("The file was read anew. Check its columns, then go on.");
    const fit = await existingFit(form, dataset);
    if (fit) return offerFit(form, fit);
  }
  await post(form);
}

async function post(form, url = form.getAttribute("action"), body = form.querySelector("[name]") && new FormData(form)) {
  const answer = await call(form.dataset.method ?? "POST", url, body, form);
  if (form.dataset.then === "reload") return reload();
  const made = form.dataset.then ?? answer.links[PAGES.find((name) => name in answer.links)];
  location.assign(made.replace(/^\/v1/, ""));
}

// The newest private generator that was fitted as this form would fit one.
async function existingFit(form, dataset) {
  const fields = new FormData(form);
  if (!fields.get("epsilon") || fields.has("public")) return null; // the two are refused together
  const fitting = ({ method, epsilon, protect, keep_values }) => [method, Number(epsilon), protect || "tie", keep_values.toSorted()];
  const wanted = fitting({ ...Object.fromEntries(fields), keep_values: fields.getAll("keep_values") });
  const { items } = await call("GET", `/v1/generators?limit=200&dataset_id=${dataset.id}`, null, form);
  const usable = items.filter(({ state }) => !["failed", "cancelled"].includes(state));
  return usable.find((fit) => same(fitting(fit.options), wanted) && same(fit.reading, dataset.reading));
}

function offerFit(form, fit) {
  const sample = () => {
    const fields = new FormData(form);
    for (const name of ["dataset_id", "method", "epsilon", "protect", "keep_values"]) fields.delete(name);
    fields.set("generator_id", fit.id);
    return post(form, "/v1/networks", fields);
  };
  const text =
    `This log has a fit at ε = ${fit.options.epsilon} already, from ${shortTime(fit.created_at)}. Its networks cost nothing, ` +
    "and a seed repeats one. A new fit spends ε again, and gives another network even with the same seed.";
  ask(form, text, [
    button("Use the existing fit", () => attempt(form, sample)),
    button("Fit again, and spend more", () => attempt(form, () => post(form))),
  ]).dataset.lapses = "";
}

async function mayDelete(form) {
  const count = (query) => call("GET", form.dataset.dependents + query, null, form);
  const [going, all] = await Promise.all([count("?keep_copies=true"), count("")]);
  const counted = (number, kinds) => `${number} ${number === 1 ? kinds.slice(0, -1) : kinds}`;
  const along = Object.entries(going).flatMap(([kinds, number]) => (number ? [counted(number, kinds)] : []));
  const made = along.length ? `This also deletes ${new Intl.ListFormat("en").format(along)}.` : form.dataset.stays || "Nothing else goes with it.";
  const copies = all.datasets ? ` What stays: ${counted(all.datasets, "corrected datasets")}, with all results.` : "";
  return confirm(`Delete ${form.dataset.what}? ${made}${copies} This cannot be undone.`);
}

async function attempt(form, act) {
  if (form.hasAttribute("aria-busy")) return;
  clearProblem();
  setBusy(form, "Working…");
  try {
    await act();
  } catch (problem) {
    showProblem(form, problem);
  } finally {
    setBusy(form, "");
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "get") return;
  event.preventDefault();
  attempt(form, () => submit(form));
});

// An offer holds only for the choices that it was made for.
document.addEventListener("input", () => document.querySelector("#problem[data-lapses]")?.remove());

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
  clearProblem();
  const box = element("div", { id: "problem", className: "error" });
  box.setAttribute("role", "alert");
  box.append(element("p", { textContent: text }), ...buttons);
  place.append(box);
  reveal(box);
  buttons[0]?.focus();
  return box;
}

function reveal(node) {
  for (let part = node.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
}

function showProblem(form, problem) {
  if (problem instanceof Error) throw problem;
  const { status, field, detail, choices = [] } = problem;
  if (status === 401 && !named(form, "key")) return reload("You were signed out. Sign in, then try again.");
  if (status === 412) return reload("The way this file is read was changed elsewhere, perhaps in another tab. Check it, then go on.");
  const ticked = field && form.querySelector(`[name="${CSS.escape(field)}"]:checked`);
  const found = field && (ticked ?? named(form, field) ?? named(reading, field));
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

// The inputs that this script has filled in for the present file, and that the user has not touched since.
const enteredForFile = new Set();
document.addEventListener("input", ({ target, isTrusted }) => isTrusted && enteredForFile.delete(target));

// Enter the options of a choice that the service offered, and send the form again.
function choose(form, options) {
  for (const [name, value] of Object.entries(options)) {
    const input = named(form, name) ?? named(reading, name) ?? form.appendChild(element("input", { type: "hidden", name }));
    if (isToggle(input)) input.checked = value;
    else input.value = value ?? "";
    enteredForFile.add(input);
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
  reading.addEventListener("formdata", ({ formData }) => gatherRoles(formData));
  saveChoices([...reading.querySelectorAll("[data-keeps-columns] :is(input, select)")]);
}

// The API takes all the roles of a table in one field, as JSON.
function gatherRoles(fields) {
  for (const option of ["columns", "node_columns"]) {
    const columns = new Map(Object.entries(JSON.parse(fields.get(option))));
    for (const { name, value, dataset } of reading.querySelectorAll(`[data-option=${option}]`)) {
      fields.delete(name);
      const { role, owner } = columns.get(dataset.column) ?? {};
      if (value === (role ?? "")) continue;
      columns.set(dataset.column, { role: value || null, owner });
      for (const other of columns.values()) if (other.owner?.includes(dataset.column)) other.owner = null; // only a key owns
    }
    fields.set(option, JSON.stringify(Object.fromEntries(columns)));
  }
}

// It also takes a method's own options in one field.
document.addEventListener("formdata", ({ formData }) => {
  const prefix = "method_options.";
  const own = [...formData].filter(([name]) => name.startsWith(prefix));
  for (const [name] of own) formData.delete(name);
  const given = own.filter(([, value]) => value).map(([name, value]) => [name.slice(prefix.length), value]);
  if (given.length) formData.set("method_options", JSON.stringify(Object.fromEntries(given)));
});

// One box may stand for two values.
document.addEventListener("formdata", ({ target, formData }) => {
  for (const { name, dataset } of target.querySelectorAll("[data-also]:checked")) formData.append(name, dataset.also);
});

// A duration is sent with its unit, unless one was typed.
document.addEventListener("formdata", ({ formData }) => {
  const [amount, unit] = [formData.get("duration")?.trim(), formData.get("duration.unit")];
  formData.delete("duration.unit");
  if (unit !== null) formData.set("duration", /\d\.?$/.test(amount) ? amount + unit : amount);
});

// Save each of these when it is made, without the form's other fields, which may be half typed.
// The tab keeps a choice until the service has it, so a reload or a failure in between loses nothing.
function saveChoices(inputs) {
  const [stored, place] = [new FormData(reading), document.getElementById("saving")];
  const shown = new Map(inputs.map((input) => [input, input.value]));
  const fields = () => {
    const now = new FormData(reading);
    for (const name of new Set(inputs.map((input) => input.dataset.option ?? input.name))) {
      stored.delete(name);
      for (const value of now.getAll(name)) stored.append(name, value);
    }
    return stored;
  };
  const save = async () => {
    if (document.querySelector("#problem[data-unsaved]")) clearProblem();
    try {
      await putReading(fields, place);
      const recast = inputs.find((input) => input.dataset.option && input.value !== shown.get(input));
      if (recast && !sessionStorage.getItem(UNSAVED)) {
        sessionStorage.setItem("focus", recast.id);
        return reload(); // to show what becomes of the column now
      }
      setBusy(place, "");
      place.querySelector(".status").textContent = "Saved.";
    } catch (problem) {
      setBusy(place, "");
      const choice = inputs.find(({ name }) => name === problem.field);
      if (problem.status === 412 || choice) showProblem(reading, problem);
      else ask(place, `That is not saved. ${problem.detail}`, [button("Try again", save)]);
      document.getElementById("problem")?.toggleAttribute("data-unsaved", true);
    }
  };
  if (remember(inputs, UNSAVED)) save();
  else sessionStorage.removeItem(UNSAVED);
  for (const input of inputs) input.addEventListener("input", save);
}

// Fields that belong to some choices of a list only. A disabled field is not sent.
function showWhatApplies() {
  for (const group of document.querySelectorAll("fieldset[data-when]")) {
    const [name, values] = group.dataset.when.split("=");
    group.disabled = group.hidden = !values.split("|").includes(named(group.form, name).value);
  }
}

// Keep what was entered for as long as the tab lives, so that going back finds it. Inputs of one name stay alike.
// Returns whether anything was put back.
function remember(inputs, key) {
  const kept = () => JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const slot = (input) => (input.type === "checkbox" ? `${input.name}=${input.value}` : input.name);
  const state = (input) => (isToggle(input) && !input.checked ? null : input.value);
  const restore = (values) => {
    const differing = inputs.filter((input) => ![undefined, state(input)].includes(values[slot(input)]));
    for (const input of differing) {
      if (isToggle(input)) input.checked = values[slot(input)] === input.value;
      else input.value = values[slot(input)];
      reveal(input);
    }
    return differing.length > 0;
  };
  const keep = ({ target }) => {
    const entered = { [slot(target)]: state(target) };
    sessionStorage.setItem(key, JSON.stringify({ ...kept(), ...entered }));
    restore(entered);
  };
  for (const input of inputs) input.addEventListener("input", keep);
  return restore(kept());
}

function rememberForms() {
  for (const form of document.querySelectorAll("form[data-remember]")) {
    const inputs = form.querySelectorAll("[name]:not([type=hidden], [type=file], [name=name], [data-shared] *)");
    remember([...inputs], `${location.pathname}${location.search}#${form.id}`);
  }
  remember([...document.querySelectorAll("[data-shared] [name]")], `${location.pathname}#shared`);
}

// Without their paths, as a browser sees no change when the same path is chosen again.
function putFiles(input, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(new File([file], file.name));
  input.files = transfer.files;
}

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  putFiles(target, target.files);
  if (target.hasAttribute("aria-invalid")) clearProblem();
});

// Whatever its name, it is in safetensors: a small length in 8 bytes, and then JSON.
async function isGenerator(file) {
  return file.name.endsWith(".generator") || String((await head(file))?.slice(4)) === "0,0,0,0,123";
}

function acceptFiles(form) {
  const place = form.querySelector(".drop");
  const put = (name, file) => putFiles(named(form, name), [file]);
  const upload = (log, nodes) => {
    for (const input of enteredForFile) input.value = "";
    enteredForFile.clear();
    put("file", log);
    if (nodes) {
      put("nodes", nodes);
      enteredForFile.add(named(form, "nodes"));
    }
    form.requestSubmit();
  };
  const load = (generator) => {
    const fields = new FormData();
    fields.set("file", generator);
    return attempt(form, () => post(form, "/v1/generators/upload", fields));
  };
  const take = async ([...files]) => {
    clearProblem();
    if (files.length === 1 && (await isGenerator(files[0]))) return load(files[0]);
    if (files.length === 1) return upload(files[0]);
    if (files.length > 2) return ask(place, "Choose one log, with at most one node table.", []);
    const answers = files.map((file, at) => button(file.name, () => upload(file, files[1 - at])));
    if (files.length) ask(place, "Which is the log? The other is taken as its node table.", answers);
  };
  window.addEventListener("pageshow", ({ persisted }) => persisted && form.reset()); // after Back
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

// A network is stored before its report is begun.
async function offerDownloads() {
  const place = document.querySelector("[data-downloads]");
  if (!place) return;
  const made = await fetch(place.dataset.downloads).then((response) => response.json()).catch(() => null);
  for (const link of place.querySelectorAll("[data-link]")) {
    const href = made?.links?.[link.dataset.link];
    if (href) Object.assign(link, { href, hidden: false });
    place.hidden &&= !href;
  }
}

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
    await offerDownloads();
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
rememberForms();
document.querySelectorAll("form.upload").forEach(acceptFiles);
document.querySelectorAll("[data-job]").forEach(follow);
document.querySelectorAll("iframe").forEach(fitToContents);
document.addEventListener("input", showWhatApplies);
showWhatApplies();
for (const time of document.querySelectorAll("time")) {
  time.textContent = shortTime(time.dateTime);
}
document.getElementById(sessionStorage.getItem("focus"))?.focus();
sessionStorage.removeItem("focus");
if (sessionStorage.getItem("notice")) {
  const notice = element("p", { className: "notice warn", textContent: sessionStorage.getItem("notice") });
  notice.setAttribute("role", "status");
  document.querySelector("main").prepend(notice);
  sessionStorage.removeItem("notice");
}
