"""ONNX's own node cases. It is one test, so that they are generated only once."""

import foveal as fv
import onnx_cases


def test_node_cases_pass_or_are_refused_by_name(device, tmp_path):
    context = fv.Context(device)
    passed, failures = 0, []
    for case in onnx_cases.generate():
        verdict, detail = onnx_cases.run(case, tmp_path, context)
        passed += verdict == "passed"
        if verdict == "wrong" or (verdict == "refused" and onnx_cases.is_required(case)):
            failures.append(f"{case.name} is {verdict}: {detail}")
    assert not failures, "\n".join(failures)
    assert passed >= 600
