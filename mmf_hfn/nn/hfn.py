"""The hybrid fusion network, from encoded text and images onwards."""

import torch
from torch import Tensor, nn

from mmf_hfn.nn.fusion import DecisionFusion, Fusion
from mmf_hfn.nn.head import EncodedPosts, Head
from mmf_hfn.nn.masking import Pool

CLASSIFIERS = ("fusion", "text", "image")
"""The order of `decisions` and `decision_weights`."""


class HFN(Head):
    """Eq. 1 to 7: three classifiers, and attention over their decisions.

    Args:
        fusion: gives the fused representation. The paper's is `RepresentationFusion`.
        pool: reduces masked image features (B, N, G) to (B, G) for the image classifier.
        mean_image: (G,) stands in for the images of a post that has none.
        image_classifier_abstains: on such a post, leave the decision to the other two.
    """

    mean_image: Tensor

    def __init__(
        self,
        fusion: Fusion,
        pool: Pool,
        mean_image: Tensor,
        text_width: int,
        classes: int,
        image_classifier_abstains: bool = False,
    ) -> None:
        super().__init__()
        self.fusion = fusion
        self.pool = pool
        self.image_classifier_abstains = image_classifier_abstains
        self.register_buffer("mean_image", mean_image)
        self.fusion_classifier = nn.Linear(fusion.width, classes)
        self.text_classifier = nn.Linear(text_width, classes)
        self.image_classifier = nn.Linear(len(mean_image), classes)
        self.decision_fusion = DecisionFusion(classes, len(CLASSIFIERS))

    @torch.no_grad()
    def start_from_prior(self, class_shares: Tensor) -> None:
        """Make every classifier answer `class_shares` (C,). A short run never unlearns a random start."""
        for classifier in (self.fusion_classifier, self.text_classifier, self.image_classifier):
            classifier.weight.zero_()
            classifier.bias.copy_(class_shares.log())

    def forward(self, posts: EncodedPosts) -> dict[str, Tensor]:
        """
        Returns:
            scores: (B, C) log y_O.
            decisions: (B, 3, C) each classifier's log-probabilities.
            decision_weights: (B, 3) the weight given to each.
            embedding: (B, fusion.width) the fused representation F.
            word_attention: (B, N, M, L) where each image looked, if the fusion attends to words.
        """
        voting = None
        if self.image_classifier_abstains:
            voting = nn.functional.pad(posts.image_mask.any(dim=1, keepdim=True), (2, 0), value=True)
        posts = posts.with_an_image(self.mean_image)
        fused, word_attention = self.fusion.fuse(posts)
        pooled = self.pool(posts.images, posts.image_mask)
        # The classifiers are tiny, and their small differences decide the label: keep float32.
        with torch.autocast(fused.device.type, enabled=False):
            logits = [
                self.fusion_classifier(fused.float()),
                self.text_classifier(posts.summary.float()),
                self.image_classifier(pooled.float()),
            ]
            decisions = torch.stack(logits, dim=1).log_softmax(dim=-1)
            scores, decision_weights = self.decision_fusion(decisions, voting)
        output = {"scores": scores, "decisions": decisions, "decision_weights": decision_weights, "embedding": fused}
        return output if word_attention is None else output | {"word_attention": word_attention.detach()}
