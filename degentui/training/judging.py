"""Fitting the judge, which turns a token's evidence into its risk."""

import torch

from degentui.probe.judge import Judge

STEPS = 200


def fit_judge(outcomes, clues, with_probe=True):
    x, y = [], []
    for ended, each in zip(outcomes, clues):
        f = torch.from_numpy(each.features)
        if ended.kind == "healthy":
            x.append(f)
            y.append(torch.zeros(len(f)))
        elif ended.kind == "runaway":
            f = f[ended.onset :][:192]
            x.append(f)
            y.append(torch.ones(len(f)))
    x, y = torch.cat(x), torch.cat(y)
    torch.manual_seed(0)
    judge = Judge()
    opt = torch.optim.Adam(judge.parameters(), 0.01)
    for _ in range(STEPS):
        opt.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(judge(x), y).backward()
        opt.step()
    return judge
