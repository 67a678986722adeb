"""Creating resources and their jobs. Routes and pages call these as `create.generate(owner, form)`.

Each blocks while the uploads are read, and returns the new job, or the new resource where there is no job.
"""

import math

from starlette.datastructures import UploadFile

from tempoloom.app.api import catalog, forms, views
from tempoloom.app.api.access import LOCAL
from tempoloom.app.api.order import Order, as_job, at_once
from tempoloom.models.errors import BadOption, Choice, Unsuitable
from tempoloom.models.generators.plan import GeneratorFacts, plan_sample
from tempoloom.models.layout import Column
from tempoloom.models.options.comparing import SYNTHETIC_OPTIONS, CheckOptions, CompareOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.methods import method_named
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.report.checks.statements import try_out
from tempoloom.workers import files, naming, readings
from tempoloom.workers.errors import Document, NotReady, blaming
from tempoloom.workers.findings import Facts, Intake
from tempoloom.workers.readers import taken_in
from tempoloom.workers.readings import Reading
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Kind, Resource

MOST_PARTS = 200
"""Of one network. More would lose less to a killed worker, and have more files open to join them."""


@at_once
def dataset(order: Order, form: forms.DatasetForm) -> Resource:
    return _dataset(order, form, copy=True)[0]


@at_once
def uploaded_generator(order: Order, form: forms.GeneratorUpload) -> Resource:
    return _saved_generator(order, form.file)


@as_job
def generator(order: Order, form: forms.GeneratorForm) -> Resource:
    made = _generator(order, _dataset(order, form)[0], form.share(FitOptions))
    order.queue("fit", made, wants_gpu=method_named(form.method).uses_gpu)
    return made


@as_job
def generate(order: Order, form: forms.GenerateForm) -> Resource:
    fitting, sampling = form.share(FitOptions), form.share(SampleOptions)
    plan_sample(GeneratorFacts(fitting), sampling)  # what can be refused before the log is read
    real, _ = _dataset(order, form)
    facts = _facts(order, real)
    plan_sample(GeneratorFacts.before_fit(fitting, 0, facts.outline if facts else None), sampling)
    fitted = _generator(order, real, fitting.model_copy(update={"seed": None}))
    made = _network(order, "generate", fitted, form)
    fitted.job_id = made.job_id
    return made


@as_job
def network(order: Order, form: forms.NetworkForm) -> Resource:
    if form.file:
        return _network(order, "sample", _saved_generator(order, form.file), form)
    return _network(order, "sample", _ready(order, "generator", str(form.generator_id)), form)


@as_job
def comparison(order: Order, form: forms.ComparisonForm) -> Resource:
    sampled = _ready(order, "network", form.network_id) if form.network_id else None
    real, _ = _dataset(order, form)
    made = order.add("comparison", real, form.share(CompareOptions), _uploaded(form), files=["synthetic"])
    if not form.name:
        judged = sampled.name if sampled else made.details["synthetic_file"]
        made.name = forms.label(f"{naming.stem(judged)}-against-{naming.stem(real.name)}")
    made.network_id, method = form.network_id, None
    if sampled and sampled.dataset_id == real.id:  # beside the log as it was read for the network
        made.details["reading"] = sampled.details["reading"]
        method = catalog.find(order.owner, "generator", str(sampled.generator_id)).options["method"]
        if form.audit:
            _check_audit(_facts(order, sampled))
    elif form.audit:
        raise BadOption(
            "An audit needs a network_id and the dataset_id that it was made from.", field="audit"
        )
    arguments = _checks(order, form, real.id)
    order.queue("compare", made, wants_gpu=form.audit and _uses_gpu(method), arguments=arguments)
    return made


@as_job
def evaluation(order: Order, form: forms.EvaluationForm) -> Resource:
    options, form = form.share(EvaluateOptions), _with_earlier_files(order, form)
    real, parts = _dataset(order, form, evaluation=options)
    made = order.add("evaluation", real, options, _uploaded(form), files=["synthetic", "friends"])
    order.queue("evaluate", made)
    if options.augment:
        order.queue_part("synthesize", stage=0, wants_gpu=_uses_gpu(options.augment))
    for part in parts:
        order.queue_part("trial", stage=1, wants_gpu=options.scorer != "trees", arguments=part)
    order.queue_part("summarise", stage=2)
    return made


def _with_earlier_files(order: Order, form: forms.EvaluationForm) -> forms.EvaluationForm:
    """The form, as if it had uploaded what it takes from earlier evaluations. Its own files come first."""
    taken: Document = {}
    for name in ("synthetic", "friends"):
        if getattr(form, name) or not (earlier_id := getattr(form, f"{name}_from")):
            continue
        with blaming(f"{name}_from"):
            earlier = catalog.find(order.owner, "evaluation", earlier_id)
            if (stream := order.stack.enter_context(files.fetched(earlier.id, name))) is None:
                raise BadOption(f"{name}_from: that evaluation was given no such file.")
        taken[name] = UploadFile(stream, filename=earlier.details.get(f"{name}_file"))
        taken |= {f"{name}_{option}": value for option, value in earlier.details.get(name, {}).items()}
    return form.model_copy(update={name: each for name, each in taken.items() if getattr(form, name) is None})


def _dataset(
    order: Order, form: forms.LogForm, *, copy: bool = False, evaluation: EvaluateOptions | None = None
) -> tuple[Resource, list[Document]]:
    """The form's dataset, new or not, with all files checked. Also the parts of the evaluation, if any."""
    fields = {"log": form.log_field, "nodes": "nodes", "synthetic": "synthetic", "friends": "friends"}
    uploads = {name: file for name, field in fields.items() if (file := getattr(form, field, None))}
    old = _ready(order, "dataset", form.dataset_id) if form.dataset_id else None
    before = readings.of(old) if old else Reading()
    given = form.model_dump(include=form.model_fields_set & set(ReadOptions.model_fields))
    reading = before.with_options(ReadOptions(**dict(before.options) | given))
    if form.nodes:
        reading = reading.with_nodes(forms.filename(form.nodes))
    is_new = old is None or copy or "nodes" in uploads or reading.options != before.options
    keep_values, public = getattr(form, "keep_values", []), getattr(form, "public", [])
    if old and not (is_new or uploads or keep_values or public or evaluation):
        return old, []
    intake = Intake(
        log_field=form.log_field,
        dataset_id=old.id if old else "",
        makes_dataset=is_new,
        reading=reading,
        keep_values=keep_values,
        public=public,
        evaluation=evaluation,
        **_synthetic(form),
    )
    findings = order.take_in(intake, uploads)
    if old and not is_new:
        return old, findings.parts
    names = ["log", findings.details["reading"]["node_file"]]
    return order.add("dataset", old, reading.options, findings.details, names), findings.parts


def _facts(order: Order, row: Resource) -> Facts | None:
    """Of a dataset, or of the log that a result is made from. It is read for them if none are stored."""
    dataset_id = row.id if row.kind == "dataset" else row.dataset_id
    if "facts" not in row.details and dataset_id:
        intake = Intake(dataset_id=dataset_id, reading=readings.of(row))
        with taken_in(intake, {}, order.owner) as findings:
            row.details["facts"] = findings.details["facts"]
    return Facts(**facts) if (facts := row.details.get("facts")) else None


def _check_audit(facts: Facts | None) -> None:
    if facts and facts.audit_refusal:
        way_on = Choice(label="Go on without the audit", options={"audit": False})
        raise Unsuitable(facts.audit_refusal, field="audit", choices=[way_on])


def _checks(order: Order, form: CheckOptions, dataset_id: str | None) -> Document:
    """As a job's arguments. One that cannot run on the dataset's columns is refused at once."""
    if not form.checks:
        return {}
    if dataset_id is None:
        raise BadOption("Checks need the log, and this generator was uploaded without it.", field="checks")
    new = (row for row, _ in order.resources if row.id == dataset_id)
    seen = (next(new, None) or catalog.find(order.owner, "dataset", dataset_id)).details["inspection"]
    events, nodes = ([Column(**each) for each in seen[table]] for table in ("columns", "node_columns"))
    try_out(form.checks, events, nodes)
    return form.model_dump(mode="json", include={"checks"})


def _synthetic(form: forms.Form) -> Document:
    given = {name: getattr(form, f"synthetic_{name}", None) for name in SYNTHETIC_OPTIONS}
    return {"synthetic": given} if set(given.values()) != {None} else {}


def _uploaded(form: forms.ComparisonForm | forms.EvaluationForm) -> Document:
    """The details of a result that say what its synthetic file is called, and how it is read."""
    return _synthetic(form) | {"synthetic_file": form.synthetic and forms.filename(form.synthetic)}


def _generator(order: Order, source: Resource, options: FitOptions) -> Resource:
    events = source.details["inspection"]["events"]
    details: Document = {
        "events": events,
        "holds_log": method_named(options.method).holds_log,
        "has_ids": True,
    }
    if options.epsilon is not None:  # nothing about it may follow from the real size or period
        details |= {"events": None, "has_ids": False, "facts": None}
    return order.add("generator", source, options, details)


def _saved_generator(order: Order, file: forms.Upload) -> Resource:
    findings = order.take_in(Intake(), {"generator": file})
    return order.add("generator", None, FitOptions(**findings.options), findings.details, findings.drafts)


def _network(order: Order, kind: str, source: Resource, form: forms.Sampling) -> Resource:
    uploaded = source.dataset_id is None
    if form.audit and uploaded:
        raise BadOption("An audit needs the log, and this generator was uploaded without it.", field="audit")
    fitted, facts = FitOptions(**source.options), _facts(order, source)
    known = {name: source.details[name] for name in ("has_ids", "has_id_shapes") if name in source.details}
    plan = plan_sample(
        GeneratorFacts(fitted, source.details["events"] or 0, facts.outline if facts else None, **known),
        form.share(SampleOptions),
    )
    if form.audit:
        _check_audit(facts)
    made = order.add("network", source, plan.options)
    arguments = {
        "report": form.report and not uploaded,
        "audit": form.audit,
        "formats": sorted(set(form.formats)),
        "untrusted": uploaded and order.owner != LOCAL,  # a user without a key is the machine's own
        **_checks(order, form, source.dataset_id),
    }
    parts = min(math.ceil(plan.events / settings().part_events), MOST_PARTS)
    if parts > 1 and (plan.copies > 1 or plan.has_chunks):
        _queue_in_parts(order, kind, made, arguments | {"parts": parts}, _uses_gpu(fitted.method))
    else:
        order.queue(kind, made, wants_gpu=_uses_gpu(fitted.method), arguments=arguments)
    return made


def _queue_in_parts(order: Order, kind: str, made: Resource, arguments: Document, uses_gpu: bool) -> None:
    """Their number follows from the size alone, so the bytes do not depend on how many workers there are."""
    order.queue(kind, made, arguments=arguments)
    order.queue_part("base", stage=0, wants_gpu=uses_gpu, arguments=arguments)
    for part in range(arguments["parts"]):
        order.queue_part("piece", stage=1, arguments=arguments | {"part": (part, arguments["parts"])})
    for name in [*(f"edges.{format}" for format in reversed(arguments["formats"])), "nodes.csv"]:
        order.queue_part("assemble", stage=2, arguments=arguments | {"name": name})
    if arguments["report"]:
        order.queue_part("judge", stage=3, wants_gpu=uses_gpu and arguments["audit"], arguments=arguments)


def _ready(order: Order, kind: Kind, resource_id: str) -> Resource:
    with blaming(f"{kind}_id"):
        found = catalog.find(order.owner, kind, resource_id)
        if (state := views.state(found)) != "succeeded":
            raise NotReady(f"This {kind} cannot be used, as its job's state is {state}.")
    if kind == "dataset" or found.dataset_id:
        found.details = found.details | {"reading": readings.of(found).model_dump(mode="json")}
    return found


def _uses_gpu(method: str | None) -> bool:
    return method is not None and method_named(method).uses_gpu
