import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from mmf_hfn.nn.dropout import CheapOnCpu, dropout


@pytest.mark.parametrize("additive", [False, True])
def test_cheap_attention_dropout_averages_to_the_attention_without_it(additive):
    torch.manual_seed(0)
    inputs, mask = torch.randn(3, 1, 2, 5, 4), torch.tensor([[True, True, True, False, False]])
    mask = torch.where(mask, 0.0, -torch.inf) if additive else mask
    with CheapOnCpu():
        samples = scaled_dot_product_attention(
            *inputs.expand(-1, 20_000, -1, -1, -1), attn_mask=mask, dropout_p=0.3, scale=0.7, is_causal=False
        )
    expected = scaled_dot_product_attention(*inputs, attn_mask=mask, scale=0.7)[0]
    torch.testing.assert_close(samples.mean(dim=0), expected, atol=0.03, rtol=0)
    assert (samples == 0).float().mean() == pytest.approx(0.3**3, abs=0.003)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_each_call_has_a_mask_of_its_own_that_keeps_the_mean_and_follows_the_seed(dtype):
    def masks():
        torch.manual_seed(0)
        return torch.stack([dropout(torch.ones(1_000_000, dtype=dtype), 0.1).double() for _ in range(3)])

    first = masks()
    assert first.mean().item() == pytest.approx(1, abs=1e-3)
    torch.testing.assert_close(first.corrcoef(), torch.eye(3).double(), atol=0.01, rtol=0)
    assert torch.equal(first, masks())
