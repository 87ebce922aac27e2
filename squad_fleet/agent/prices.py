"""What tokens cost."""

from squad_fleet.agent.models import model_id
from squad_fleet.agent.settings import ModelSettings, Price
from squad_fleet.agent.usage import Tokens

_PROVIDER_IDS = {"anthropic": "anthropic", "bedrock": "aws", "vertex": "google"}


def token_cost(settings: ModelSettings, model: str, tokens: Tokens) -> float | None:
    """Dollars, at the configured price or else the published one; None if there is neither."""
    prices = {model_id(name, settings.provider): price for name, price in settings.prices.items()}
    if model in prices:
        return _at_price(prices[model], tokens)
    return _as_published(settings.provider, model, tokens)


def _at_price(price: Price, tokens: Tokens) -> float:
    cache_read = price.input / 10 if price.cache_read is None else price.cache_read
    reading = (tokens.input + 1.25 * tokens.cache_write) * price.input
    return (reading + tokens.cache_read * cache_read + tokens.output * price.output) / 1_000_000


def _as_published(provider: str, model: str, tokens: Tokens) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.total - tokens.output,  # here it includes the cached ones
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        price = genai_prices.calc_price(usage, model, provider_id=_PROVIDER_IDS[provider])
    except LookupError:
        return None
    return float(price.total_price)
