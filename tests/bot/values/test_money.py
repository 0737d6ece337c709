import pytest

from tests.support.values import cases, read, shop, values

IN_A_DOLLAR_SHOP = {
    (20, "USD"): "$20 | 20 | [20] please | 20$ | twenty bucks | USD 20 | 20usd | US$20 | ＄２０ | 20美元 | about $20"
    " | send [20] to John | refund [$20] for the mug | 20刀",
    (19.99, "USD"): "$19.99 | 19 dollars and 99 cents | nineteen dollars ninety-nine | it was [19.99].",
    (0.5, "USD"): "50 cents | 50¢ | $.50 | 五十美分",
    (1500, "USD"): "$1.5k | $1,500.00 | fifteen hundred dollars",
    (1.5, "USD"): "a dollar fifty",
    (-5, "USD"): "-$5 | minus five dollars",
    (20, "CAD"): "$20 CAD | C$20 | 20 Canadian dollars | CAD$20 | 20加元",
    (20, "EUR"): "€20 | 20€ | 20 euros | EUR20 | 二十欧元 | 20歐元",
    (5.5, "GBP"): "£5.50 | five pounds fifty | 5 pounds and 50p",
    (200, "CNY"): "200元 | 200 RMB | 人民币200元 | 200 yuan | 两百块人民币",
    (500, "JPY"): "500 yen | 500日元 | ¥500 JPY",
}
IN_A_YUAN_SHOP = {
    (
        200,
        "CNY",
    ): "充[200块]吧 | ¥200 | ￥200 | 两百 | 200块钱 | 贰佰元整 | 给小王转[200元] | [200]就行 | 兩百塊 | 200元左右",
    (3.5, "CNY"): "三块五 | 3块5 | 三元五角 | 3块5毛 | [三块五]吧 | 3.5元",
    (3.05, "CNY"): "三块零五分 | 三块零五",
    (12.34, "CNY"): "十二块三毛四 | 12元3角4分",
    (0.5, "CNY"): "五毛 | 五毛钱 | 5角",
    (15000, "CNY"): "1万5 | 1.5万元 | 一万五千块",
    (100, "HKD"): "100港币 | HK$100 | 港幣100元",
}


@pytest.mark.parametrize(
    ("currency", "text", "expected"),
    [("USD", *case) for case in cases(IN_A_DOLLAR_SHOP)] + [("CNY", *case) for case in cases(IN_A_YUAN_SHOP)],
)
def test_money_has_an_amount_and_a_currency(currency, text, expected):
    [(span, (amount, code))] = expected
    assert read("money", text, shop(currency=currency)) == [(span, {"amount": amount, "currency": code})]


@pytest.mark.parametrize(
    ("currency", "text"),
    [
        *((None, text) for text in ("20", "$20", "20 dollars", "¥20", "50 cents", "20 pesos")),
        *(("USD", text) for text in ("¥20", "20块", "€20 USD", "TRY 20", "20 ₴", "50p", "500 rupees")),
        ("EUR", "$20"),
    ],
)
def test_a_currency_is_never_guessed(currency, text):
    assert [problem for _, problem in read("money", text, shop(currency=currency))] == ["which_currency"]


@pytest.mark.parametrize(
    ("currency", "text"),
    [("AUD", "$20"), ("JPY", "¥20"), ("TWD", "20元"), ("MXN", "$20"), ("EGP", "£20"), ("TRY", "20 TRY")],
)
def test_a_shared_name_means_the_currency_of_the_shop(currency, text):
    assert read("money", text, shop(currency=currency)) == [(text, {"amount": 20, "currency": currency})]


def test_yuan_is_asked_about_where_the_local_money_has_that_name():
    assert values("money", "20元") == [{"amount": 20, "currency": "CNY"}]
    assert read("money", "20元", shop("Asia/Taipei")) == [("20元", "which_currency")]


NO_MONEY = (
    "$10-20 | $10 to $20 | 10 or 20 dollars | under $50 | $5m | €1.234 | 1.234,56 € | 3 mugs | 500 zloty | 20% | 三件"
    " | 几十块 | 一百多块 | 100来块 | 两三百元 | 五角星 | 一块蛋糕 | 5 minutes | order #20 | $5 5 | a few dollars"
    " | 三块50 | 5 dollars five | I won 5 mugs | 三毛的书 | 一块去 | 1'000 CHF | half a dollar"
    " | 2毛5 | 二十块零五毛"
)


@pytest.mark.parametrize("currency", ["USD", "CNY"])
@pytest.mark.parametrize("text", NO_MONEY.split(" | "))
def test_what_is_not_one_amount_gives_no_money(currency, text):
    assert values("money", text, shop(currency=currency)) == []
