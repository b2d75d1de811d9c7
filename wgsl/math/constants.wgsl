// Written by tools/math_constants.py: change that script, not this file.
{% from "math/polynomial.jinja" import polynomial with context %}

// Twofold values.
const pi_float32 = vec2<f32>(3.1415927410125732, -8.742277657347586e-08);
const inverse_pi_float32 = vec2<f32>(0.31830987334251404, 1.2841276486597053e-08);
const ln2_float32 = vec2<f32>(0.6931471824645996, -1.9046542121259336e-09);
const third_float32 = vec2<f32>(0.3333333432674408, -9.934107758624577e-09);
const root_half_float32 = vec2<f32>(0.7071067690849304, 1.2101617485882343e-08);
const atan_quarter_float32 = vec2<f32>(0.244978666305542, -3.1786777654474463e-09);
const atan_half_float32 = vec2<f32>(0.46364760398864746, 5.01215868808913e-09);
const one_minus_euler_float32 = vec2<f32>(0.42278432846069336, 6.637773886097875e-09);
const stirling_offset_float32 = vec2<f32>(0.418938547372818, -1.4168144879533884e-08);
// log(4 erfc(0.8125)).
const log_erfc_offset_float32 = f32(0.0021416028030216694);
// The first part is short: its product with twice any exponent is exact.
const short_ln2_float32 = vec2<f32>(0.693145751953125, 1.428606765330187e-06);
const short_log10_2_float32 = vec2<f32>(0.301025390625, 4.605039066518657e-06);
// What the short part lacks, as a twofold value.
const ln2_past_short_float32 = vec2<f32>(1.428606765330187e-06, 5.497923148104107e-14);
// The first part has half the digits.
const halved_log2_e_float32 = vec2<f32>(1.44287109375, -0.00017605285393074155);
const halved_log10_e_float32 = vec2<f32>(0.434326171875, -3.168997136526741e-05);
// pi / 2. The first three parts have half the digits, and the second ends at 2^-digits.
const quarter_turn_float32 = vec4<f32>(1.57080078125, -4.470348358154297e-06, 1.5890691429376602e-08, 2.5633440682570896e-12);

// log(erfc(0.8125 + x) / erfc(0.8125)) / x, for x in [-0.0625, 3.188].
{{polynomial("log_erfc_series", "float32", [
    -2.0128374671912752e-05,
    0.0003074742271564901,
    -0.0023264128249138594,
    0.012055676430463791,
    -0.04982198029756546,
    -0.817477822303772,
    -2.327462673187256,
])}}

// (exp(x) - 1 - x) / x^2, for x in [-0.347, 0.347].
{{polynomial("exp_series", "float32", [
    0.001393371494486928,
    0.0083668427541852,
    0.04166647791862488,
    0.16666540503501892,
    0.5,
])}}

// 2 (atanh(s) - s) / s^3 at x = s^2, for x in [0, 0.0295].
{{polynomial("log_series", "float32", [
    0.2988499104976654,
    0.3997698128223419,
    0.6666678190231323,
])}}

// (atanh(s) - s - s^3 / 3) / s^5 at x = s^2, for x in [-0.0295, 0.0295].
{{polynomial("atanh_series", "float32", [
    0.09099220484495163,
    0.11120662093162537,
    0.1428571194410324,
    0.19999997317790985,
])}}

// (sin(s) - s) / s^3 at x = s^2, for x in [0, 0.618].
{{polynomial("sin_series", "float32", [
    -0.00019518575572874397,
    0.008332191035151482,
    -0.16666655242443085,
])}}

// (cos(s) - 1 + s^2 / 2) / s^4 at x = s^2, for x in [0, 0.618].
{{polynomial("cos_series", "float32", [
    2.443294579279609e-05,
    -0.0013887312961742282,
    0.04166664555668831,
])}}

// (asin(s) - s) / s^3 at x = s^2, for x in [0, 0.25].
{{polynomial("asin_series", "float32", [
    0.04216250032186508,
    0.024178795516490936,
    0.04547145217657089,
    0.07495276629924774,
    0.16666753590106964,
])}}

// (atan(s) - s) / s^3 at x = s^2, for x in [0, 0.0295].
{{polynomial("atan_series", "float32", [
    -0.13676665723323822,
    0.19989708065986633,
    -0.3333328366279602,
])}}

// (sinh(s) - s) / s^3 at x = s^2, for x in [0, 1].
{{polynomial("sinh_series", "float32", [
    2.7915382361243246e-06,
    0.00019841419998556376,
    0.008333316072821617,
    0.1666666716337204,
])}}

// (tanh(s) - s) / s^3 at x = s^2, for x in [0, 0.5625].
{{polynomial("tanh_series", "float32", [
    0.001743551343679428,
    -0.007668603211641312,
    0.021459350362420082,
    -0.053894899785518646,
    0.13332723081111908,
    -0.33333316445350647,
])}}

// erf(s) / s - 1 at x = s^2, for x in [0, 0.5625].
{{polynomial("erf_series", "float32", [
    -0.0006779764662496746,
    0.005118804518133402,
    -0.02683696523308754,
    0.11283428221940994,
    -0.376126229763031,
    0.12837916612625122,
])}}

// (1 + 2 s) exp(s^2) erfc(s) - 1 at x = (s - 3) / (s + 3), for x in [-0.715, 0.5477].
{{polynomial("erfc_series", "float32", [
    -0.0005076153320260346,
    0.0018544235499575734,
    0.002376824850216508,
    -0.02377769723534584,
    0.06834113597869873,
    -0.11927007138729095,
    0.12964236736297607,
    -0.04756266251206398,
    -0.13562104105949402,
    0.25300806760787964,
])}}

// (gammaln(2 + x) - (1 - euler) x) / x^2, for x in [-0.5, 0.5].
{{polynomial("gammaln_series", "float32", [
    -0.0002529188641346991,
    0.0005665024509653449,
    -0.0011863575782626867,
    0.002880678977817297,
    -0.007386083249002695,
    0.020581360906362534,
    -0.0673522874712944,
    0.32246702909469604,
])}}

// s times what Stirling's formula lacks of gammaln(s), at x = 1 / s^2, for x in [0, 0.01778].
{{polynomial("stirling_series", "float32", [
    -0.0027602126356214285,
    0.08333325386047363,
])}}

// Four words of 2 / pi from word `index` on. Word 0 lies before the binary point.
fn two_over_pi_words_float32(index: u32) -> vec4<u32> {
    var w0 = 0x00000000u;
    var w1 = 0xa2f9836eu;
    var w2 = 0x4e441529u;
    var w3 = 0xfc2757d1u;
    var w4 = 0xf534ddc0u;
    var w5 = 0xdb629599u;
    var w6 = 0x3c439041u;
    var w7 = 0xfe5163abu;
    w0 = select(w0, w4, (index & 4u) != 0u);
    w1 = select(w1, w5, (index & 4u) != 0u);
    w2 = select(w2, w6, (index & 4u) != 0u);
    w3 = select(w3, w7, (index & 4u) != 0u);
    w0 = select(w0, w2, (index & 2u) != 0u);
    w1 = select(w1, w3, (index & 2u) != 0u);
    w2 = select(w2, w4, (index & 2u) != 0u);
    w3 = select(w3, w5, (index & 2u) != 0u);
    w4 = select(w4, w6, (index & 2u) != 0u);
    w0 = select(w0, w1, (index & 1u) != 0u);
    w1 = select(w1, w2, (index & 1u) != 0u);
    w2 = select(w2, w3, (index & 1u) != 0u);
    w3 = select(w3, w4, (index & 1u) != 0u);
    return vec4(w0, w1, w2, w3);
}

// Twofold values.
const pi_float64 = vec2<f64>(3.141592653589793, 1.2246467991473532e-16);
const inverse_pi_float64 = vec2<f64>(0.3183098861837907, -1.9678676675182486e-17);
const ln2_float64 = vec2<f64>(0.6931471805599453, 2.3190468138462996e-17);
const third_float64 = vec2<f64>(0.3333333333333333, 1.850371707708594e-17);
const root_half_float64 = vec2<f64>(0.7071067811865476, -4.833646656726457e-17);
const atan_quarter_float64 = vec2<f64>(0.24497866312686414, 1.0698755618734451e-17);
const atan_half_float64 = vec2<f64>(0.4636476090008061, 2.2698777452961687e-17);
const one_minus_euler_float64 = vec2<f64>(0.42278433509846713, 4.942915152430645e-18);
const stirling_offset_float64 = vec2<f64>(0.4189385332046727, 1.6728209650585413e-17);
// The first part is short: its product with twice any exponent is exact.
const short_ln2_float64 = vec2<f64>(0.6931471805601177, -1.7239444525614835e-13);
const short_log10_2_float64 = vec2<f64>(0.3010299956640665, -8.532344317057107e-14);
// What the short part lacks, as a twofold value.
const ln2_past_short_float64 = vec2<f64>(-1.7239444525614835e-13, 1.94704509238075e-31);
// The first part has half the digits.
const halved_log2_e_float64 = vec2<f64>(1.4426950514316559, -1.0542692476429138e-08);
const halved_log10_e_float64 = vec2<f64>(0.4342944845557213, -2.6524694553078553e-09);
// pi / 2. The first three parts have half the digits, and the second ends at 2^-digits.
const quarter_turn_float64 = vec4<f64>(1.570796325802803, 9.92093629470503e-10, -4.97899623147991e-17, -1.9034889620193266e-25);

// (exp(x) - 1 - x) / x^2, for x in [-0.347, 0.347].
{{polynomial("exp_series", "float64", [
    2.510923149436572e-08,
    2.762643799275023e-07,
    2.7557243661925588e-06,
    2.480150420112783e-05,
    0.0001984126988666152,
    0.0013888888932543691,
    0.008333333333321421,
    0.041666666666573295,
    0.16666666666666677,
    0.5000000000000006,
])}}

// 2 (atanh(s) - s) / s^3 at x = s^2, for x in [0, 0.0295].
{{polynomial("log_series", "float64", [
    0.14800731001529535,
    0.15313576213346528,
    0.18183582853289504,
    0.22222198213077984,
    0.28571428745996863,
    0.39999999999397445,
    0.6666666666666737,
])}}

// (atanh(s) - s - s^3 / 3) / s^5 at x = s^2, for x in [-0.0295, 0.0295].
{{polynomial("atanh_series", "float64", [
    0.04788736568272793,
    0.052730040919983595,
    0.058823056697005126,
    0.06666658812950964,
    0.07692307726442142,
    0.09090909093470666,
    0.11111111111100555,
    0.14285714285714007,
    0.2,
])}}

// (sin(s) - s) / s^3 at x = s^2, for x in [0, 0.618].
{{polynomial("sin_series", "float64", [
    1.5896013127663837e-10,
    -2.5050743727388215e-08,
    2.755731359215445e-06,
    -0.0001984126982948695,
    0.008333333333321946,
    -0.1666666666666663,
])}}

// (cos(s) - 1 + s^2 / 2) / s^4 at x = s^2, for x in [0, 0.618].
{{polynomial("cos_series", "float64", [
    -1.1358988541043364e-11,
    2.0875709882915645e-09,
    -2.755731424762437e-07,
    2.4801587289091333e-05,
    -0.0013888888888873435,
    0.041666666666666595,
])}}

// (asin(s) - s) / s^3 at x = s^2, for x in [0, 0.25].
{{polynomial("asin_series", "float64", [
    0.03185833708891584,
    -0.016145358394133603,
    0.019478022070293,
    0.006546235643823274,
    0.01216504090053214,
    0.013885856581683516,
    0.01735964424884176,
    0.0223717618113127,
    0.03038195899692208,
    0.04464285683105815,
    0.07500000000335101,
    0.16666666666665406,
])}}

// (atan(s) - s) / s^3 at x = s^2, for x in [0, 0.0295].
{{polynomial("atan_series", "float64", [
    -0.06019341111337619,
    0.076622455757874,
    -0.09090177554722713,
    0.11111101278377053,
    -0.14285714214776218,
    0.19999999999756385,
    -0.3333333333333305,
])}}

// (sinh(s) - s) / s^3 at x = s^2, for x in [0, 1].
{{polynomial("sinh_series", "float64", [
    7.765897596002476e-13,
    1.605700052085293e-10,
    2.5052126856094766e-08,
    2.755731913037927e-06,
    0.00019841269841531202,
    0.00833333333333297,
    0.16666666666666669,
])}}

// (tanh(s) - s) / s^3 at x = s^2, for x in [0, 0.5625].
{{polynomial("tanh_series", "float64", [
    -1.487850260299785e-06,
    9.500257526929386e-06,
    -3.362951328838324e-05,
    9.345445942485251e-05,
    -0.0002376269166628997,
    0.0005895621959313705,
    -0.0014557319596338325,
    0.003592112256172179,
    -0.008863233879466676,
    0.02186948842484178,
    -0.05396825396381431,
    0.133333333333244,
    -0.3333333333333327,
])}}

// erf(s) / s - 1 at x = s^2, for x in [0, 0.5625].
{{polynomial("erf_series", "float64", [
    1.1689694987725375e-08,
    -1.6004155820215702e-07,
    1.6438787800497443e-06,
    -1.492476966736194e-05,
    0.00012055314433604272,
    -0.000854832686946523,
    0.005223977627094096,
    -0.02686617064563087,
    0.11283791670959394,
    -0.3761263890318389,
    0.1283791670955126,
])}}

// (1 + 2 s) exp(s^2) erfc(s) - 1 at x = (s - 3) / (s + 3), for x in [-0.715, 0.8021].
{{polynomial("erfc_series", "float64", [
    -1.5253356597750805e-08,
    2.28770521877858e-08,
    1.1134893940599043e-07,
    -1.2162742226540213e-07,
    -6.294066495072181e-07,
    3.4483132740521023e-07,
    3.4813424126735595e-06,
    -7.271245423107681e-07,
    -2.0104307487428907e-05,
    4.948506787596941e-06,
    0.0001251003324212926,
    -0.0001051596737061272,
    -0.0007798324326977148,
    0.0018886903514696485,
    0.0025293918319062797,
    -0.023770514918661834,
    0.06830802734311574,
    -0.11927366341528169,
    0.12964515870278234,
    -0.04756229435345188,
    -0.13562110612458134,
    0.25300805826972966,
])}}

// (gammaln(2 + x) - (1 - euler) x) / x^2, for x in [-0.5, 0.5].
{{polynomial("gammaln_series", "float64", [
    -1.3406125516282122e-07,
    2.8051021617198687e-07,
    -4.304394270108832e-07,
    9.180785435386399e-07,
    -2.0448759677899593e-06,
    4.3856203684731824e-06,
    -9.438471590921736e-06,
    2.0505362264521255e-05,
    -4.492634885147224e-05,
    9.94577066263653e-05,
    -0.00022315475098665176,
    0.0005096695126216898,
    -0.0011927539119855142,
    0.0028905103311645873,
    -0.00738555102866871,
    0.02058080842777743,
    -0.06735230105319813,
    0.32246703342411326,
])}}

// s times what Stirling's formula lacks of gammaln(s), at x = 1 / s^2, for x in [0, 0.01778].
{{polynomial("stirling_series", "float64", [
    -0.0015995334932529962,
    0.0008350442499324407,
    -0.0005951684140096517,
    0.0007936504381341209,
    -0.0027777777769969433,
    0.08333333333333284,
])}}

// Four words of 2 / pi from word `index` on. Word 0 lies before the binary point.
fn two_over_pi_words_float64(index: u32) -> vec4<u64> {
    var w0 = 0x0000000000000000lu;
    var w1 = 0xa2f9836e4e441529lu;
    var w2 = 0xfc2757d1f534ddc0lu;
    var w3 = 0xdb6295993c439041lu;
    var w4 = 0xfe5163abdebbc561lu;
    var w5 = 0xb7246e3a424dd2e0lu;
    var w6 = 0x06492eea09d1921clu;
    var w7 = 0xfe1deb1cb129a73elu;
    var w8 = 0xe88235f52ebb4484lu;
    var w9 = 0xe99c7026b45f7e41lu;
    var w10 = 0x3991d639835339f4lu;
    var w11 = 0x9c845f8bbdf9283blu;
    var w12 = 0x1ff897ffde05980flu;
    var w13 = 0xef2f118b5a0a6d1flu;
    var w14 = 0x6d367ecf27cb09b7lu;
    var w15 = 0x4f463f669e5fea2dlu;
    var w16 = 0x7527bac7ebe5f17blu;
    var w17 = 0x3d0739f78a5292ealu;
    var w18 = 0x6bfb5fb11f8d5d08lu;
    var w19 = 0x56033046fc7b6bablu;
    w0 = select(w0, w16, (index & 16u) != 0u);
    w1 = select(w1, w17, (index & 16u) != 0u);
    w2 = select(w2, w18, (index & 16u) != 0u);
    w3 = select(w3, w19, (index & 16u) != 0u);
    w0 = select(w0, w8, (index & 8u) != 0u);
    w1 = select(w1, w9, (index & 8u) != 0u);
    w2 = select(w2, w10, (index & 8u) != 0u);
    w3 = select(w3, w11, (index & 8u) != 0u);
    w4 = select(w4, w12, (index & 8u) != 0u);
    w5 = select(w5, w13, (index & 8u) != 0u);
    w6 = select(w6, w14, (index & 8u) != 0u);
    w7 = select(w7, w15, (index & 8u) != 0u);
    w8 = select(w8, w16, (index & 8u) != 0u);
    w9 = select(w9, w17, (index & 8u) != 0u);
    w10 = select(w10, w18, (index & 8u) != 0u);
    w0 = select(w0, w4, (index & 4u) != 0u);
    w1 = select(w1, w5, (index & 4u) != 0u);
    w2 = select(w2, w6, (index & 4u) != 0u);
    w3 = select(w3, w7, (index & 4u) != 0u);
    w4 = select(w4, w8, (index & 4u) != 0u);
    w5 = select(w5, w9, (index & 4u) != 0u);
    w6 = select(w6, w10, (index & 4u) != 0u);
    w0 = select(w0, w2, (index & 2u) != 0u);
    w1 = select(w1, w3, (index & 2u) != 0u);
    w2 = select(w2, w4, (index & 2u) != 0u);
    w3 = select(w3, w5, (index & 2u) != 0u);
    w4 = select(w4, w6, (index & 2u) != 0u);
    w0 = select(w0, w1, (index & 1u) != 0u);
    w1 = select(w1, w2, (index & 1u) != 0u);
    w2 = select(w2, w3, (index & 1u) != 0u);
    w3 = select(w3, w4, (index & 1u) != 0u);
    return vec4(w0, w1, w2, w3);
}
