"""The operators and dtypes that the firmware's TensorFlow Lite Micro supports.

The operators are those that OpenMV 5.0 registers in `lib/tflm/tflm_backend.cc`. The dtypes are
those that each operator's kernel accepts.
"""

from uml.graph import Operator, TfliteFile, report_malformed_file

# The suffix `_int8` marks an integer model in one format, and a hybrid one in the other.
INTEGER_EXPORT_HINT = (
    'use best_int8.tflite from Ultralytics\' export(format="litert", quantize=8), or, before '
    "Ultralytics 8.4.83, best_full_integer_quant.tflite"
)

NPU_OPERATORS = ("ethos-u", "edgetpu-custom-op")
NPU_COMPILED_MESSAGE = "compiled for an NPU; use the .tflite from before that step"

IO_DTYPES = ("int8", "uint8", "int16", "uint16", "float32")  # Of a model's inputs and outputs.

_OPERATORS_BY_INPUT_DTYPES = {
    "float32": "CEIL COS EXP FLOOR FLOOR_DIV FLOOR_MOD L2_POOL_2D LOG NEG ROUND SIN SQRT SQUARE",
    "float32 int8": """ADD_N ARG_MAX ARG_MIN BATCH_TO_SPACE_ND CUMSUM DEPTH_TO_SPACE ELU GATHER
        GATHER_ND HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX MIRROR_PAD RESIZE_BILINEAR
        SPACE_TO_BATCH_ND SPACE_TO_DEPTH SVDF""",
    "float32 int8 int32": "DIV",
    "float32 int8 int16": """ABS AVERAGE_POOL_2D BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D
        FULLY_CONNECTED LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN PRELU REDUCE_MAX RELU RELU6
        RESIZE_NEAREST_NEIGHBOR RSQRT SOFTMAX SUM TANH TRANSPOSE TRANSPOSE_CONV
        UNIDIRECTIONAL_SEQUENCE_LSTM""",
    "float32 int8 int16 int32": "ADD MUL PAD PADV2 SPLIT SPLIT_V SQUARED_DIFFERENCE SUB UNPACK",
    "float32 int8 int16 int32 bool": "SLICE STRIDED_SLICE",
    "float32 int8 int16 int32 uint32 bool": "CAST",
    "float32 int8 int16 int32 int64 bool": """CONCATENATION EQUAL GREATER GREATER_EQUAL LESS
        LESS_EQUAL MAXIMUM MINIMUM NOT_EQUAL PACK""",
    "float32 int8 uint8 int16 int32": "QUANTIZE",
    "int8 uint8 int16": "DEQUANTIZE",
}
_INPUT_DTYPES = {
    name: dtypes.split()
    for dtypes, names in _OPERATORS_BY_INPUT_DTYPES.items()
    for name in names.split()
}
# Registered operators whose dtypes are not checked here.
_UNCHECKED_OPERATORS = """ASSIGN_VARIABLE BROADCAST_ARGS BROADCAST_TO CALL_ONCE CIRCULAR_BUFFER
    EMBEDDING_LOOKUP EXPAND_DIMS FILL IF LOGICAL_AND LOGICAL_NOT LOGICAL_OR READ_VARIABLE RESHAPE
    SELECT_V2 SHAPE SQUEEZE VAR_HANDLE WHILE ZEROS_LIKE SignalDelay SignalEnergy SignalFftAutoScale
    SignalFilterBank SignalFilterBankLog SignalFilterBankSpectralSubtraction
    SignalFilterBankSquareRoot SignalFramer SignalIrfft SignalOverlapAdd SignalPCAN SignalRfft
    SignalStacker SignalWindow""".split()  # noqa: SIM905
_DATA_INPUT_INDICES = {"SPLIT": 1, "TRANSPOSE_CONV": 2}  # It is 0 for the other operators.
_OUTPUT_DTYPES = {
    "ARG_MAX": ["int32"],
    "ARG_MIN": ["int32"],
    "CAST": ["float32", "int8", "int16", "int32", "uint32"],
}
_MAX_CONCATENATION_INPUTS = 10
_MAX_ULAB_DIMENSIONS = 4
_OPERATORS_WITH_WEIGHTS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")


def _get_data_dtype(operator: Operator) -> str:
    return operator.inputs[_DATA_INPUT_INDICES.get(operator.name, 0)].dtype


def is_hybrid(operator: Operator) -> bool:
    """Whether an operator applies integer weights to float activations."""
    return (
        operator.name in _OPERATORS_WITH_WEIGHTS
        and _get_data_dtype(operator) == "float32"
        and operator.inputs[1].dtype != "float32"
    )


def _find_missing_kernel(operator: Operator) -> str | None:
    """Describe the kernel that an operator needs, or return None if the firmware has it."""
    name = operator.name
    if name not in _INPUT_DTYPES:
        return None if name in _UNCHECKED_OPERATORS else name
    if (input_dtype := _get_data_dtype(operator)) not in _INPUT_DTYPES[name]:
        return f"{input_dtype} {name}"
    output_dtype = operator.outputs[0].dtype
    if name in _OUTPUT_DTYPES and output_dtype not in _OUTPUT_DTYPES[name]:
        return f"{name} to {output_dtype}"
    if name == "CONCATENATION" and len(operator.inputs) > _MAX_CONCATENATION_INPUTS:
        return f"{name} of more than {_MAX_CONCATENATION_INPUTS} tensors"
    return None


@report_malformed_file()
def find_load_errors(model_file: TfliteFile) -> list[str]:
    """List the reasons, other than memory, why the firmware cannot run a model."""
    graph, errors = model_file.graph, []
    if any(map(is_hybrid, graph.operators)):
        errors.append("it is hybrid (integer weights, float activations)")
    if model_file.has_external_weights:
        errors.append("its weights are outside the flatbuffer, where the firmware cannot read them")
    if missing_kernels := set(filter(None, map(_find_missing_kernel, graph.operators))):
        errors.append(f"the firmware has no {', '.join(sorted(missing_kernels))}")
    if dtypes := {tensor.dtype for tensor in graph.inputs + graph.outputs} - set(IO_DTYPES):
        errors.append(f"the firmware supports no {', '.join(sorted(dtypes))} input or output")
    if any(len(tensor.shape) > _MAX_ULAB_DIMENSIONS for tensor in graph.outputs):
        errors.append("an output has more than ulab's four dimensions")
    return errors
