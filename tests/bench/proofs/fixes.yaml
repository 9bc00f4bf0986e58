pallets/click:
  part: development
  tip: 2c8cd3ac958a7eb316d67f2d316c27086c4c0369
  dropped:
    passes without the fix: 1
  fixes:
    07c909f23f0f83b5ca137c167b9a134d66201f67: tests/test_utils/test_style.py
    bec59289d8cf9b9b4010642b2fee483e5f8eeefc: tests/test_basic.py
    762c97eef7c1b3779678992f26a553a2a8c80793: tests/test_basic.py
    b7e5fd4cc7de70280eccd39f2bb956df617e5519: tests/test_shell_completion.py
    c3535905c77a29afc84861b29d3ad366ce5451bd: tests/test_shell_completion.py
    d15f3c23a177e80c324e1ee9681c9449c31ac965: tests/test_utils.py
more-itertools/more-itertools:
  part: development
  tip: 2fe1b2eeb9d75f994113fe3ac76d14b6bcd6fb10
  dropped:
    passes without the fix: 1
  fixes:
    d992be0de9383ddcaae3a24866a2d96b52132b07: tests/test_more.py
    f51a53bfd2fe9504063a33ef5f4a73e30d82d0e2: tests/test_more.py
    edb3346f835ca917efbfda5e2d6664ab952da369: tests/test_more.py
    be5793a55f58ee29521d8cbc9f14019f5833454e: tests/test_more.py
    06f31819121eb0620d3165fda73a44cbf71b140d: tests/test_more.py
    def2d821c0a15ede86578660e7dc48e44bad9579: tests/test_recipes.py
delvedor/find-my-way:
  part: development
  tip: 31aa3ae9c26a898d3f478c6bbfcd079ab85d1b99
  dropped: {}
  fixes:
    b0c8047802c315477654fdd285f518c9789a8f8f: test/issue-369.test.js
    dd8a8b65eb273bb31010cd6babfb1f041e92266d: test/pretty-print.test.js
    b7b5657bd44517a20204c2c6432e0c19528412b3: test/regex.test.js
    66d30150c6eeebf9499fa9d0cd7b0425a4f91c10: test/find-route.test.js
    75e47287c19247d172291e4713220310dfcf4877: test/constraint.custom.async.test.js
    9424ed3eca19ddb2228e6ae505b658ca577f9aa0: test/optional-params.test.js
pypa/packaging:
  part: held-out
  tip: 053c884615f2e83d80705251b447769ec2599653
  dropped: {}
  fixes:
    55cbf1b9426f44455fa1a9e0836f1fc082cc8452: tests/test_ranges.py
    f14a0933259121eb9b986bc1b7924910755d535d: tests/test_specifiers.py
    4e79787a31c99348649bb0dafee2a5078d3595be: tests/test_tags.py
    b80e6eb0a6c0f61dcaa9b1587f3aab370263dc65: tests/test_pylock_select.py
    2d873eb6002021a8c007c933fbdab58b37a5079b: tests/test_metadata.py
    826426fc88773515fab149a5f6bde85761e57fbb: tests/test_pylock_select.py
andialbrecht/sqlparse:
  part: held-out
  tip: 60cdc649726bf1bc4f1b336050560b336da715ec
  dropped: {}
  fixes:
    f66d12c245412f28c58f045b646eb53c0e691b8b: tests/test_parse.py
    111b35cffcfe44b16fbdd27507f165bafd52a2a1: tests/test_grouping.py
    8f978caa7cc777d845d358bfc82ea30110395d32: tests/test_split.py
    da67ac16b8fa2c5041458bee728c8a914bed2d37: tests/test_dos_prevention.py
    5ca50a2ee9b39e9efeea33e01f132d628144fb69: tests/test_split.py
    1a3bfbd50b82c05d9adcc51bacba059671dc1bc7: tests/test_split.py
pallets/jinja:
  part: held-out
  tip: 5ef70112a1ff19c05324ff889dd30405b1002044
  dropped:
    passes without the fix: 1
    fails with the fix: 24
  fixes:
    66587ce989e5a478e0bb165371fa2b9d42b7040f: tests/test_regression.py
    56a724644b1ad9cb03745c10cca732715cdc79e9: tests/test_compile.py
    7232b8246200155226adb672db8b3ef305cf29da: tests/test_utils.py
    051df10c7b95b735ee53eeb1e9c8de1eb48ead14: tests/test_inheritance.py
    d5f49f5cc135f1a78704dba7db8212be2388b50e: tests/test_api.py
fastify/fast-json-stringify:
  part: held-out
  tip: e1c93921cba86e594f815f8e872d12eef6539cb2
  dropped:
    passes without the fix: 1
    fails with the fix: 27
  fixes:
    e710e747e95399124e76fb9331239ffef3eacaae: test/const.test.js
    4cde0b84cccc13fd49124f4d46be0eb02d1b7316: test/issue-836.test.js
fastify/busboy:
  part: held-out
  tip: 4e8de12f3638d1d7dcfbfffbd8df1382180e0a02
  dropped:
    fails with the fix: 5
  fixes:
    5c838c6c5fcf7a354f2075fef4badaebcc9c5559: test/parse-params.test.js
    eece7f38a0db4b4a077011eb7bd169a00c32fc2c: test/streamsearch.test.js
    9988e8397297fe80ff0dcabfde6c803fd34235c7: test/test-utils-parse-params.js
fastify/fastify:
  part: held-out
  tip: 83e69762aff047940b376fc2a266d143499ef727
  dropped:
    fails with the fix: 5
  fixes:
    15c2fb1933461f846a6160923a2bc4e091039826: test/content-type.test.js
    16a74e7cb2d1abdc2feca9097f2936fe8b851a5c: test/content-parser.test.js
    27938ac777c15482a81881b29f86c82b025f7fae: test/decorator-instance-properties.test.js
    7299a57d3fdce7da49f2c6d19ba08dc673e53f22: test/reply-trailers.test.js
    01ca8393b9d10a897f0d2daedbe2f9eb90076ef5: test/reply-error.test.js
    325682c9e5abb4dce494770c7cdf27139934347d: test/fix-6411.test.js
