// Refuses files past the limit before they are sent, and shows how far a large upload has come.
(() => {
  // Below this, the browser's own sending is over before a bar could be read.
  const WORTH_A_BAR = 2e6;

  const meterOf = (form) => form?.querySelector("[data-upload-limit]");

  function sizeOf(form) {
    const files = [...form.querySelectorAll("input[type=file]")].flatMap((input) => [...input.files]);
    return files.reduce((sum, file) => sum + file.size, 0);
  }

  function spelled(bytes) {
    const [unit, size] = [["GB", 1e9], ["MB", 1e6], ["kB", 1e3]].find(([, size]) => bytes >= size) ?? ["bytes", 1];
    return `${(bytes / size).toLocaleString("en", { maximumFractionDigits: 1 })} ${unit}`;
  }

  function tell(meter, words, share) {
    const bar = meter.querySelector("progress");
    meter.hidden = false;
    bar.toggleAttribute("hidden", share === undefined);
    bar.value = share ?? 0;
    meter.querySelector("[role=status]").textContent = words;
  }

  function refuseTooMuch(event) {
    const input = event.target, meter = meterOf(input.form);
    if (input.type !== "file" || !meter) return;
    input.parentElement.querySelector("[data-too-large]")?.remove();
    const size = sizeOf(input.form), limit = Number(meter.dataset.uploadLimit);
    if (size <= limit) return;
    event.stopPropagation();
    input.value = "";
    const note = Object.assign(document.createElement("p"), { className: "errorlist", role: "alert" });
    note.dataset.tooLarge = "";
    note.textContent = `That makes ${spelled(size)}, and one upload may be ${spelled(limit)}. Choose less, or ask ` +
      "whoever runs this installation to raise COUNTERPROOF_MAX_UPLOAD_BYTES.";
    input.after(note);
  }

  function show(request, giveUp) {
    const onward = request.getResponseHeader("X-Go-To");
    if (onward) return location.assign(onward);
    const page = new DOMParser().parseFromString(request.responseText, "text/html").querySelector("main");
    if (!page) return giveUp(`The server refused the upload (${request.status} ${request.statusText}).`);
    document.querySelector("main").replaceWith(page);
    htmx.process(page);
    scrollTo(0, 0);
    (page.querySelector('[aria-invalid="true"]') ?? page).focus();
  }

  function send(form, submitter) {
    const meter = meterOf(form), request = new XMLHttpRequest();
    const giveUp = (why) => {
      delete meter.dataset.sending;
      for (const note of form.querySelectorAll("[data-busy]")) note.textContent = "";
      tell(meter, `${why} The form is as you left it, so you can try again.`);
    };
    request.upload.onprogress = ({ loaded, total }) =>
      tell(meter, loaded < total ? `Sent ${spelled(loaded)} of ${spelled(total)}.` : "Sent. Checking…", loaded / total);
    request.onload = () => show(request, giveUp);
    request.onerror = () => giveUp("The connection was lost.");
    request.open("POST", form.getAttribute("action") ?? location.href);
    request.setRequestHeader("X-Upload", "1");
    request.send(new FormData(form, submitter));
    meter.dataset.sending = "";
    tell(meter, "Sending…", 0);
    meter.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("change", refuseTooMuch, true);
  window.addEventListener("submit", (event) => {
    const meter = meterOf(event.target);
    if (event.defaultPrevented || !meter || sizeOf(event.target) < WORTH_A_BAR) return;
    event.preventDefault();
    if (!("sending" in meter.dataset)) send(event.target, event.submitter);
  });
  window.addEventListener("pageshow", () => {
    for (const meter of document.querySelectorAll("[data-sending]")) {
      delete meter.dataset.sending;
      meter.hidden = true;
    }
  });
})();
