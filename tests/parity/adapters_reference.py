"""Records what PEFT and bitsandbytes compute, for adapters_test.cpp to match.

adapters_reference.py          writes adapters/, for the tiny checkpoints in models/
adapters_reference.py EXPORTS  has PEFT and transformers load what that test exported
"""

import json
import sys
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import bitsandbytes.functional as bnb
import torch
from peft import IA3Config, LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    BitsAndBytesConfig,
)

Tensors = dict[str, torch.Tensor]

HERE = Path(__file__).parent
TOLERANCE = 1e-4
RANK = 2
ALPHA = 6
TOKENS = [5, 90, 17, 301, 44, 8, 120, 63]
SOURCE = [7, 250, 31, 12, 99]
WANTED = 3  # The last positions, whose logits are compared.

# For each model: its projections, and those that end a feed-forward block.
MODELS = {
    "llama_variant": (r".*_proj", r".*down_proj"),
    "gpt2": (r".*\.c_\w+", r".*mlp\.c_proj"),
    "bart": (r".*(_proj|fc\d)", r".*fc2"),
}
DENSE = ["rslora", "pissa", "ia3"]
QUANTISED = ["lora", "rslora", "dora", "pissa", "ia3"]


def quantize_scales(
    scales: torch.Tensor, blocksize: int
) -> tuple[torch.Tensor, bnb.QuantState]:
    """bitsandbytes' portable kernel, which fp64 selects. It takes the nearest level.

    The compiled kernel for CPUs first rounds to 16 bits, which moves a few scales.
    """
    code = bnb.create_dynamic_map()
    codes, absmax = torch.ops.bitsandbytes.quantize_blockwise(
        scales.double(), code, blocksize
    )
    return codes, bnb.QuantState(
        absmax, code=code, blocksize=blocksize, dtype=torch.float32
    )


def nf4_of(matrix: torch.Tensor) -> Any:
    return bnb.quantize_4bit(matrix, quant_type="nf4", compress_statistics=True)


def record_nf4() -> Tensors:
    """With a block and a group that are not whole, an outlier and a block of zeros."""
    random = torch.Generator().manual_seed(1)
    matrix = (0.02 * torch.randn(131, 131, generator=random)).bfloat16()
    matrix[3, 5] = 1
    matrix[7] = 0
    codes, state = nf4_of(matrix.float())
    return {
        "matrix": matrix,
        "codes": codes.flatten(),
        "scale_codes": state.absmax,
        "scale_levels": state.state2.code,
        "values": bnb.dequantize_4bit(codes, state),
    }


def load(folder: Path, quantised: bool = False) -> Any:
    both = AutoConfig.from_pretrained(folder).is_encoder_decoder
    factory: Any = AutoModelForSeq2SeqLM if both else AutoModelForCausalLM
    options: dict[str, Any] = {"dtype": torch.float32, "attn_implementation": "eager"}
    if quantised:
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True
        )
    return factory.from_pretrained(folder, **options).eval()


def logits_of(model: Any) -> torch.Tensor:
    # In evaluation, bitsandbytes would repack its weights for a bf16 kernel.
    for module in model.modules():
        module.support_avx512bf16_for_cpu = False
    inputs = {"input_ids": torch.tensor([TOKENS])}
    if model.config.is_encoder_decoder:
        inputs = {
            "input_ids": torch.tensor([SOURCE]),
            "decoder_input_ids": inputs["input_ids"],
        }
    logits: torch.Tensor = model(**inputs).logits[0, -WANTED:]
    return logits


def config_for(name: str, kind: str) -> Any:
    targets, feedforward = MODELS[name]
    shared: dict[str, Any] = {
        "target_modules": targets,
        "fan_in_fan_out": name == "gpt2",
    }
    if kind == "ia3":
        return IA3Config(feedforward_modules=feedforward, **shared)
    return LoraConfig(
        r=RANK,
        lora_alpha=ALPHA,
        use_rslora=kind == "rslora",
        use_dora=kind == "dora",
        init_lora_weights="pissa" if kind == "pissa" else True,
        **shared,
    )


def quantise_remainders(model: Any, transposed: bool) -> None:
    """PEFT decomposes only dense weights; PiSSA's recipe quantises them after."""
    for module in model.modules():
        if hasattr(module, "base_layer"):
            weight = module.base_layer.weight.data
            weight = weight.T if transposed else weight
            weight.copy_(bnb.dequantize_4bit(*nf4_of(weight.contiguous())))


def joined(tensors: Any) -> torch.Tensor:
    return torch.cat([one.detach().flatten() for one in tensors])


def record_case(name: str, kind: str, quantised: bool) -> tuple[Tensors, Any]:
    """Each set of tensors is joined, in the order of the names in PEFT's file."""
    base = load(HERE / "models" / name, quantised and kind != "pissa")
    model: Any = get_peft_model(base, config_for(name, kind)).eval()
    if quantised and kind == "pissa":
        quantise_remainders(model, name == "gpt2")
    named = {
        key.replace(".default", "").replace("_vector.weight", "_vector"): one
        for key, one in model.named_parameters()
        if one.requires_grad
    }
    parameters = [named[key] for key in sorted(named)]
    found = {"initial": joined(parameters)} if kind == "pissa" else {}
    with tempfile.TemporaryDirectory() as scratch:
        saving: dict[str, Any] = {}
        if kind == "pissa":
            model.peft_config["default"].init_lora_weights = True
            model.save_pretrained(f"{scratch}/initial")
            model.peft_config["default"].init_lora_weights = "pissa"
            saving["path_initial_model_for_weight_conversion"] = f"{scratch}/initial"
        # Away from the start, by a rule that the test can repeat.
        for index, key in enumerate(sorted(named)):
            one = named[key].data
            if kind != "pissa" and "lora_A" in key:
                one.zero_()
            one += 0.1 * (torch.arange(one.numel()) + index).sin().view_as(one)
        logits = logits_of(model)
        torch.nn.functional.cross_entropy(
            logits, torch.tensor(TOKENS[:WANTED])
        ).backward()
        found |= {"logits": logits.detach()}
        found |= {"gradients": joined(one.grad for one in parameters)}
        if quantised:
            return found, None
        model.save_pretrained(scratch, **saving)
        saved = load_file(f"{scratch}/adapter_model.safetensors")
        config = json.loads(Path(scratch, "adapter_config.json").read_text())
    found["export"] = joined(saved[key] for key in sorted(saved))
    keys = ["peft_type", "r", "lora_alpha", "use_rslora", "use_dora", "fan_in_fan_out"]
    return found, {
        "config": {key: config[key] for key in keys if config.get(key)},
        "shapes": [list(saved[key].shape) for key in sorted(saved)],
        "first": min(saved),
    }


def record() -> None:
    versions = {one: version(one) for one in ["peft", "bitsandbytes", "transformers"]}
    save_file(record_nf4(), HERE / "adapters/nf4.safetensors", versions)
    for name in MODELS:
        tensors: Tensors = {}
        facts: dict[str, Any] = {"rank": RANK, "alpha": ALPHA, "wanted": WANTED}
        facts |= {"tokens": TOKENS, "source": SOURCE, "versions": versions}
        for quantised, kinds in [(False, DENSE), (True, QUANTISED)]:
            for kind in kinds:
                case = kind + "_nf4" * quantised
                found, facts[case] = record_case(name, kind, quantised)
                tensors |= {f"{case}/{key}": one.clone() for key, one in found.items()}
        file = HERE / "adapters" / f"{name}.safetensors"
        save_file(tensors, file, {"facts": json.dumps(facts)})


def check_exports(exports: Path) -> bool:
    # PEFT only warns of a tensor that it did not find.
    warnings.filterwarnings("error", message=".*missing adapter keys")
    differences = []
    for folder in sorted(exports.iterdir()):
        name, case = folder.name.split("-")
        ours = load_file(folder / "ours.safetensors")["logits"]
        models = {"merged": load(folder / "merged")}
        if (folder / "adapter").exists():
            base = load(HERE / "models" / name, case.endswith("_nf4"))
            models["adapter"] = PeftModel.from_pretrained(base, folder / "adapter")
        for form, model in models.items():
            theirs = logits_of(model).detach()
            differences.append(float((theirs - ours).abs().max() / ours.abs().max()))
            print(folder.name, form, f"{differences[-1]:.1e}")
    return bool(differences) and all(one <= TOLERANCE for one in differences)


if __name__ == "__main__":
    bnb.quantize_blockwise = quantize_scales
    if len(sys.argv) > 1:
        sys.exit(0 if check_exports(Path(sys.argv[1])) else 1)
    record()
