// Sends forms to the REST API, puts its errors beside their fields, and follows a running job.
// Text from the service reaches the page through textContent only.

const PAGES = ["network", "evaluation", "comparison", "self"];

function showProblem(form, { field, detail }) {
  const input = field && form.querySelector(`[name="${CSS.escape(field)}"]:not([type=hidden])`);
  const message = Object.assign(document.createElement("p"), { className: "error", textContent: detail });
  message.id = "problem";
  message.setAttribute("role", "alert");
  (input ? input.closest(".field") : form).append(message);
  if (!input) return;
  input.closest("details")?.setAttribute("open", "");
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-errormessage", message.id);
  input.focus();
}

function setBusy(form, text) {
  form.toggleAttribute("aria-busy", Boolean(text));
  const status = form.querySelector(".status");
  if (status) status.textContent = text;
}

// XMLHttpRequest, because fetch cannot tell how much of an upload has gone.
function send(form) {
  document.getElementById("problem")?.remove();
  document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  const method = form.dataset.method ?? "POST";
  const request = new XMLHttpRequest();
  request.open(method, form.getAttribute("action"));
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) =>
    setBusy(form, loaded < total ? `Uploading: ${Math.floor((100 * loaded) / total)}%` : "Reading…");
  request.onloadend = () => {
    const answer = request.response;
    setBusy(form, "");
    if (request.status < 200 || request.status >= 300) {
      return showProblem(form, answer ?? { detail: "The service did not answer. Try again." });
    }
    if (form.dataset.then === "reload") return location.reload();
    const made = form.dataset.then ?? answer.links[PAGES.find((name) => name in answer.links)];
    location.assign(made.replace(/^\/v1/, ""));
  };
  setBusy(form, "Working…");
  request.send(form.querySelector("[name]") ? new FormData(form) : null);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.hasAttribute("aria-busy") || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  send(form);
});

async function follow(panel) {
  const [bar, steps] = [panel.querySelector("progress"), panel.querySelector("ol")];
  for (;;) {
    const response = await fetch(`${panel.dataset.job}?wait=0.5`).catch(() => null);
    if (!response || response.status >= 500) {
      await new Promise((resume) => setTimeout(resume, 2000)); // the service may be restarting
      continue;
    }
    const job = await response.json();
    if (!["queued", "running"].includes(job.state)) return location.reload();
    const step = job.step ?? "waiting for a worker";
    bar.value = job.progress;
    if (steps.lastElementChild.textContent !== step) {
      steps.append(Object.assign(document.createElement("li"), { textContent: step }));
      if (steps.children.length > 6) steps.firstElementChild.remove();
    }
  }
}

function acceptFiles(form) {
  const input = form.querySelector("[name=file]");
  const choose = (files) => {
    input.files = files;
    form.requestSubmit();
  };
  input.addEventListener("change", () => input.files.length && form.requestSubmit());
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (event.target.matches?.("input[type=file]")) return;
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) choose(event.dataTransfer.files);
    });
  }
  form.querySelector("[data-example]").addEventListener("click", async ({ target }) => {
    const name = target.dataset.example;
    const transfer = new DataTransfer();
    transfer.items.add(new File([await (await fetch(`/${name}`)).blob()], name));
    form.reset();
    choose(transfer.files);
  });
}

function fitToContents(frame) {
  const fit = () => {
    const body = frame.contentDocument?.body;
    if (body) new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 4}px`)).observe(body);
  };
  frame.addEventListener("load", fit);
  fit();
}

document.querySelectorAll("[data-job]").forEach(follow);
document.querySelectorAll("form.upload").forEach(acceptFiles);
document.querySelectorAll("iframe").forEach(fitToContents);
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
