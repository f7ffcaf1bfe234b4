# The public corpora. Each source is a folder of a GitHub repository, or of an
# archive in one. Its files, with their SHA-256, go `into` the corpus's folder.
ai4s:
  about: The AI4S Cup's three relation tasks, and its submission file
  credit: >-
    Task 1 is from AGAC, labelled by Jingbo Xia's group. Task 2 is from BC5CDR,
    labelled by MeSH indexers and CTD curators. Task 3 is from DDI, labelled by
    the Hulat group at UC3M.
  terms: None are stated for the Cup's files. See also those of bc5cdr and ddi2013.
  sources:
    - repository: Copilot-X/AI4SCup-LLM-Rank4
      commit: ed78ba56be8dbfa1832c42dff4bba497ae7d34a7
      folder: data
      files:
        submission.jsonl: b67e073fdd74dfae52aaf588ea5736bc13b416fe4c7a37aaaa0e6c0f8cc59ee0
    - repository: Copilot-X/AI4SCup-LLM-Rank4
      commit: ed78ba56be8dbfa1832c42dff4bba497ae7d34a7
      folder: data/task1
      into: task1
      files:
        PubMed-15678000.json: d1c677cec1d2881ca7669ad4003c2007f10be91cf9d4f73ef2da87991d80fdef
        PubMed-15773749.json: fdb72c0c2a22a90b42ccb4ececb6dc8c0a6b955c9d64e4eab41069b0414e61f9
        PubMed-15773758.json: 7694e982529c6e24f71cffab341d27f07f8b203d0c1bfbe1de2b4509582c2d49
        PubMed-15857086.json: 2716e11c3e5381b990d06cce9f74e06b0b7a50d51336f3a2fb70f4802d169ae2
        PubMed-15880705.json: cee6fda90e976dadadd2d25f24bdba488c6f28abfdd5ec8cf04703d7f85f0d04
        PubMed-15931689.json: 661cd45887c84fab06bc16dfcc81ef050ae8d46faa04bad4220ed798504d2b80
        PubMed-15951859.json: fafb950456c9d1cbb4a01c2cadb6d9e573631bdf13d2c15642e3ea606e1cb6bd
        PubMed-16087292.json: 6f7c3d5291dffeee79e78c44cd5f3cc231eb340915bfb88489f1f8db204dafdb
        PubMed-16087766.json: 1f732f5b92bb8b7bcc72ad381f034700234269f54d0a824d5e0c61cf8747276d
        PubMed-16126871.json: f2884cdb4a8d618580593fae527701952342b4c0d3d187ed489b87531ae7b7ad
        PubMed-16134171.json: 7e1995c4ede34fc9d9d7b38e4f41c325eab023abc40ad03f348d1c083d6ede2f
        PubMed-16151697.json: 5841824b43d808afb7645f187adda8a72b22faca3f93150baa494ec791a46ccf
        PubMed-16378925.json: dbb59c17b4d826f629929cffdaf911086fd67c6af47962a52d3e11f121ee5c63
        PubMed-16447768.json: 748de5426801690d6234154da4948e01c62dc28324290776e030f0ce6eaecd6f
        PubMed-16447769.json: 03d4a9c65684844ccb32cf14e53409135cafff4d11a1b1a9613332af0fea21f4
        PubMed-16505158.json: 5b3bf9072fe51dfa3c6609797942f6cd3aa3f6b5270ca629d7725611f338630d
        PubMed-16541399.json: efc8ea8ba6b9dd0efede2be6abd23df67ec2a874396f9956afbfc7b31fc87dcf
        PubMed-16720617.json: c4b41958a3b1601200bf4c521308ce10483f3020ca91a8fa04cadf9e5931c551
        PubMed-16730748.json: 9d4cbe4e1541ae9b81a248b0a95832b270358ba4868b30ce7d4b4dd31e737fbd
        PubMed-16770791.json: 80b4b1544c66c1f216db1277307ec1198c8ead9bff445d72e2b1565eb55273c9
        PubMed-16799052.json: 92d730564ccdd0d1e835b65c130957140da87a56cd3be19a603cb049639bd8c1
        PubMed-16891820.json: a82c4f0e7bd67156947ec6bee9432c6674a9d6d72c7836e116f2bfbf1fb77730
        PubMed-16909393.json: c4310f61be7e132e141ee6f9a1773d1247c940047ca0acb9580e443ec360a7ea
        PubMed-16941474.json: 876c21c1b0c5a023b21ad293bc6237fbac44d50a3a81d22623223c5080d9b0a2
        PubMed-17076268.json: 7d33bd76cb10af26281aae83ef6ea33cacf592dad325c57c7ac5aa30231614ab
        PubMed-17111025.json: b99e41e49094f55dea92567274353ec9799756ed86f2464bbb1282a11b150b16
        PubMed-17277857.json: 56606be9dfe530f2841c0a13c37361b858260a30b60ca4c86a6c4801a5d926dd
        PubMed-17347989.json: da4d9be6ae1307dbd662969293d3a47c0248123d00719e875d17da7174fab25c
        PubMed-17408421.json: ba3edc7cd2b807097f4c4d549ab64556b2af5c8aa0bf4e51a12a80b91a7390f3
        PubMed-17417636.json: 6a20abcc3998dd2324437ce7b4fd3c46a48429c0192278171678c05762f40bc4
        PubMed-17449919.json: 02c3d8898b0a2880d5db06d89574dcdc57b9a3a2eda6fe5e8f68f6f10f18c598
        PubMed-17551331.json: 9665383facd261046bcd74cc5808b0c699bfb88d8d2aa5667fb2fa0339bee0e5
        PubMed-17880458.json: 0c52d40a0f1baf714f6e75dd25eb34cdd1f442e131d5135cbae396eec1772a77
        PubMed-17922155.json: 970c553c7fa85bc342ef23199e58533e3af4572ed5b752e883bd80aa22ae1736
        PubMed-17922851.json: 68774067adfb24833e2e3b80d059dce9956cab30343df5a426af6bd06eb55de6
        PubMed-17998451.json: 0ee7ad2f122e032d22a641455888b47552a5a21dd3e9ed78dcce00636282f067
        PubMed-18033041.json: 4be1c62c46e8346878e94791ca922b510967d2ea5221f116b4707e7efb346b0f
        PubMed-18176357.json: f64a98e7d06db89b768d1132c97620233b9240f5a23ecc0988ac43426b854a6e
        PubMed-18230725.json: f08e55e62eb815261ce2b807f040fa0f8cc6714483b7d5687180ceb24474887e
        PubMed-18285826.json: ce6c89d9bd290f1e09f162857a4363051f843abae7d5ea6e8996b4b662159e2a
        PubMed-18317597.json: f16ddf63ccd9413887b0fd4f0ee7ab05d130dfa0bfe552e39450fd9cbf339f30
        PubMed-18368133.json: 14bdb396414cb2a37a62902909bfccae85a140520d79de6e17ea67786ee1170a
        PubMed-18388506.json: 04671b3f9f105631581c59cb01271ae421bb412df299cc08ae9529e0dee2caea
        PubMed-18393234.json: f73ec1cd2968ca75ec3c122db767e63ff7ff1593e718d24cea30e5de4207d524
        PubMed-18653336.json: c0bcea5133468795428ad11984fb3978bfb2fdc2269a2555349f83b87f8aa15f
        PubMed-18791947.json: 140980bb9522c6f64c324bc659e7740877b5297777329b1a6454169070f1c317
        PubMed-18938114.json: b1d7ff13327778735a71935e668d0fdf35b22a516054268333915ebd81dcc640
        PubMed-19085932.json: 62f7f13a514cbe652eb6107ca5c3a8b8bced9e1ce95e8da497b0041f3cc2337c
        PubMed-19108832.json: f1e5b9f1052680d48539d646b3c032b84bfba9ccd091b8b291a7724ff3b207bc
        PubMed-19137020.json: 0edd60a466cba5377f749b021c2b276f9531bcbd7e3959d5976d401198716629
        PubMed-19169481.json: 86d239b0bd233bc8eedda2692199477985accb41eb30ae42761f7526789a6490
        PubMed-19245173.json: 9cea3f48dd6b218a36fb6226694f91cb4509c6b706e48303f06b5a47345855fe
        PubMed-19288050.json: c603e1e60c650593d4333eed465c5d87bd0416b196d8930352e26da6698cd3b1
        PubMed-19347998.json: 596c30a659d44b9298a9c880e168bd641e3841f7d48cc1dd9717acde6348952b
        PubMed-19358333.json: 3fa9f9e39b1b9a11c3ae94a2f7169a3db2d42ede84a182c7c8ae6010c099ccd2
        PubMed-19367640.json: 8be103b11b16424e16b6d937fd6f8c97cd1e92a3968ac24b45ea24c012ba29bc
        PubMed-19373257.json: b6f58bf1dbfec05b2402077b8d9c6d7c08064293ca1bb93445862c50554de76b
        PubMed-19394700.json: 6b1d8922a39873a835200415f70be796019ae3912215d838028aa8121c466640
        PubMed-19401457.json: dbdb3f9d18202c4158e69933eaab01c566aabe8d47eeaa6d7272703461aa22b1
        PubMed-19438860.json: c6b429ed966ee6cf712fcf5e52bb001abc64c726666f5c9b54e6099a0684d427
        PubMed-19449169.json: e733fc0e14c9be791ac59bd150c15905b4eacfe729ee67d1ac5534aa8ad3d0ac
        PubMed-19473408.json: 7a24807217225f768aa753ecfa67bef9b2fcb0bf0a11b987464db7e77f6ce24a
        PubMed-19657723.json: ea2808a1840b1d0409b692e83bf0d6ab307d7716666a3dfb8f9421a247b474f4
        PubMed-19755381.json: 736f492379be04c66e03a4729090239f8a78e22715d1e651eeed2c800bee55cb
        PubMed-19863546.json: 82b98556d22fbc3f4f0a51820545f28ede23a79816dac2dfabbfb684ff80c0f3
        PubMed-19919001.json: 2fdaea218bd2aca944f9b7d52099d4cfb1e902251cd3eed1f0a3fb8ea4c53f0c
        PubMed-20015893.json: 1cf8a671fd03107df2bae4bafbe0470b1d571af5d1bbf8f00b837dfc6cece1e0
        PubMed-20031356.json: 770c085ccffd5a241edc2795cc51376a7d1cd91bdc6fbb8ec7a38951195ef4db
        PubMed-20116044.json: 92a54edfde9746cedaa087f9106bd46a3823eadb2525055c636df013634e3584
        PubMed-20132240.json: 1aa2219287a6bf92d14518f0f8ec27eb883eae8e2c4aa5323b8a9e31e9cdf2e9
        PubMed-20152552.json: 3df644630a00b497105d1af5a9751bdf7a3f9c3fc1edda9253b56dec12733705
        PubMed-20207543.json: 9bec1029652646821923a10e183a338f86a291fcb98d0df466fbf0a6b7c2d53b
        PubMed-20222934.json: ec82e503edb93255000dce061f6b4ffaecda18881e6f30e087b0970a1a77aad5
        PubMed-20236351.json: 21dbf8964d5947be004c8d031df1463d6a5b49ce5de758b14bee82564724c1de
        PubMed-20238024.json: ec5b9df63bd529281c1615933d41eb369934e401058089bbf36f23c691f50ea7
        PubMed-21868336.json: 952a0669b78dc2b203293549365f66874f6430309b60542e9a328b3830161e52
        PubMed-22001500.json: cc39470702b88276895e6643e5f8e28137601d4abdbc2ae38ba6c871d31caa0c
        PubMed-22340355.json: 73e539992098063377dcaa516c550b94e6a076aa1b35c8ac5d6765dccfa3ac86
        PubMed-22483671.json: c1d7971ec85e1d090973e14ecc62a1299909d81b6fa71889c7a915d0b5bd37a6
        PubMed-22508176.json: 78a2da55f48ee3716ef424b13fccea4fe98bce4fc52bf49d49f4ea30bf10f2a4
        PubMed-22539353.json: 4a63a718e648b46a41ad6626e6ee6289d178445c21fd95202851da2246061787
        PubMed-22541666.json: 0c4b068cd1b66dbfa707154f1112e358d1ad05e992dbef6de6bc655517b8790c
        PubMed-22666734.json: 11b70a21acdba7a4673244a3eee1513effcb05eea45736ba349bbe2a140fb7a0
        PubMed-22688420.json: 25e7aabf742b1bcd9f782c552a92f294f9621afd7a5cf0305e903f9aa0b01666
        PubMed-22727569.json: 907a15fdde87917451b917c43c0dcabc5ccdf7881f99f0828b59ddf71a8af1b5
        PubMed-22818872.json: 0225f85283dee2fbf041130c5a35861b510f4fe88f5abf17ca80cc95c75a030e
        PubMed-22916206.json: 59970b50f0422c3bd2957579ff5f3caaa1f71dd992ef5fe2d60e6d3107093e73
        PubMed-23023219.json: 574d5ed54335c46a7ecc33aab5cf69f05fe4896c9c9af96992f1627e07863a63
        PubMed-23072184.json: 0364b9f093b0af6d78b096982f6ead9a3df73cbab142317888408f938e00778a
        PubMed-23247051.json: 6d25f40f53b208e3f4c1fe8e1759a59d7b135e3d3eb93912d902e91058940813
        PubMed-23271757.json: acecf3077bef102761bf424427f2f5ddc8570c2d13425e6113dec1df53e36c07
        PubMed-23329183.json: c7ceaf0c8d4b5d3a2ed4e8a988240faf5a9c862934366a31d70f079e8e2ff38e
        PubMed-23443021.json: fbac93573c772d41bd087bbde10cea66552155b492f0c13c3d4d31a550caf3f1
        PubMed-23506586.json: ad22584324776a97d714cca6d73edc38f37f46b064bb8213849e5d6e6f1d7d60
        PubMed-23541687.json: fa06d5d3a39b210401f719d6c92d3c66916f40e1e6ce83c2605429b5d5243fe3
        PubMed-23719190.json: 0f4e5e59204867e57fb55a90ff033a6379fbb306af9af42872d379c541d2f333
        PubMed-23727441.json: 6a753ed41d714d6c72651fff7973f1c60372d52f48c8675d15d4b3fc6c10ccb4
        PubMed-23761384.json: 040b1e9ef4ed884a7a755ad4f62e242c713c768f76b7d1c34bb40cdfbad32f23
        PubMed-23782367.json: b7b93d2cf03ce1089c8655b573b666f0b766a230db508e943dca7e120bc1a540
        PubMed-23791648.json: 7219a738366543d8469045b177a2929ff2fce23faf899be6454bef56b72b4e10
        PubMed-23892522.json: 70e50801c5b40ef3f9e6413c884f5e0bb31536a32c40a10016f026e4246e232e
        PubMed-24075313.json: 55f4a7c3ee9e06fe8b0b105c6ebb30677ec65373866dd01f10e7fbec3c26dead
        PubMed-24488655.json: 6eabbc2e721349a76ef304e6ff047300b8ec9f3145e2b84b9ae1d6edbad65b41
        PubMed-24655737.json: b17d2778a756afded1bf57f26400f1ed705ed94dc7758862d0c4c8ff840c2f3b
        PubMed-24659738.json: a7fdf12f7f428c5fb67200e7aff139eef09374b09972aaff21315c7cad3d8b34
        PubMed-24715752.json: c1f0db55ea0e7de2bc8cb45302c70926c5b43d49f220f5c31c51ad1c9d19c9d9
        PubMed-24771548.json: b8fa93abd3824932dc0fe395669d8e6f281a195e0d7c2220edf7aebe672a5573
        PubMed-24781643.json: 562a6fb7e4a0ba3e72dcbf41261167290a3099b5c2e5c4f172f6cf095604a87e
        PubMed-24885126.json: b13d1f717afc0ca56efe09e28ef865f427350595556c3036ce83612171b2f39e
        PubMed-24909267.json: 35f86ae605d8195b91b7f326c06bb1cf1dc84e4e52f0cb81ab9cf146bd2f169d
        PubMed-25192508.json: 7f6a34f5a638ac7c3905ac9229dba93e196a38b4ecab9ee236fd45092fdef185
        PubMed-25233259.json: f2e51e1846973f4f5d3aabf646f9a6930c35fade2ce6189dba251bcc9fce4007
        PubMed-25353698.json: 80fbab3f4db009c88cb74ac19f85d6b372a0410cbbed35fa5f809f685b842576
        PubMed-25381065.json: 00db84432906dff883cf03367055dfae4ceb3453cdc68ce2150010535aee2857
        PubMed-25439737.json: 03aec90e3757c2cf809c1cb5f198ca032cbc26df57791928223de7c7abbb77e9
        PubMed-25597551.json: e786e0e1830dc60bbcf86f6486b95bd7b7378ddcdad589077aa57b5610d37b0a
        PubMed-25604326.json: 9fc10a87d4f42a656592e115c9f39f984dca0ec45864f60de6e148ebb7a40510
        PubMed-25854144.json: a0b2afa4529131f61a6f9773366bbe1463b1446592fac29375330d60644a92eb
        PubMed-25993682.json: 7da4b7f0ed09c5d7993883290617e53fe3d0270c212b43c9f82a426eeba86c08
        PubMed-26018748.json: 827ffa527334cfa603d02115537fdf60d382e2fc32254aa65f8191d0afe3f509
        PubMed-26076881.json: c87db75d8e35ccb38ee95af72982dcc18c10ce6b5c000271ecdd6b0330e96734
        PubMed-26083983.json: 37c66680c1814c18324b4fff8a70f49b97ee1b1a092b54a1756c63634df0f9fa
        PubMed-26094131.json: bbdf13604faea560740eaad94bd166e667b93157cc71d97bcf7e887bc225e03a
        PubMed-26207643.json: b44725dbd7617a2f0c3a262d5273691c2b92f37f1010a15f092409d34d4f3e57
        PubMed-26260218.json: aba9d471f1739edaee5b8d320e2161deaf90b42dc4e12c4f8523e261a6da7b13
        PubMed-26471493.json: 6dd06aa34fc58f919cc9e0adaecb92138260156a00c55366232e7534d23ac577
        PubMed-26545172.json: 8a074fa18be96d657f49a90412b053259360a106d8a6dfb3b683cb423c324cbe
        PubMed-26564087.json: 50210dc527a3160d49a637da5e14d9b89e621b50ae9cd3c4388b5897aff3c1c1
        PubMed-26564090.json: b7266b4b840e48b015c132115affbfe204f1a4b7cc72f270549d271cf5cec74b
        PubMed-26572961.json: f793b00eba0c2fc893f5c46b9c11e2403df6630ac3217db9030045ecfe1b4594
        PubMed-26624524.json: 6c345658e7e65b17a6f6757f248c3a8f0b0f57dabd50387d703c9522c48874eb
        PubMed-26662040.json: 775914b56d35648f6dacd821bdf9b654a702b9e0f0aa6e5dd6b2a85410b1d5ec
        PubMed-26671124.json: 844ed1463a51bf2e8ce77e119c70553eac3fc78d05de96b678baa2dd6c83de62
        PubMed-26677118.json: 9cc4b71f5994db9343f7c8d15ad1fc1f23582930fd90ce14a2975beb74142481
        PubMed-26690517.json: b1a90aa306f54aacc6b5881065976c8017b038dd0151cfa3c68ea9f4c1e74330
        PubMed-26706855.json: 9407944747a775f3ceac876619d3f3da79b7b3cbaa268f0fa318358ccae88986
        PubMed-26707870.json: 20dea0379f3819413bd10077a4eb1a3f2d64c33ce4a54dc84363048ea134b5a5
        PubMed-26742514.json: 6471bf07ff954148d6b1cce7aaee7c3e12643c1c0ce8ac0ab282d6d07f21396d
        PubMed-26791972.json: 1c7fbd8dd569c431e8c3d2a61407551a81e9f0aecbe7cb37a6eba7b55eca7c46
        PubMed-26940370.json: abf4b32427459b36d4d3be00746da96a0f59a5596225a64904d384f8b9cd7038
        PubMed-26974330.json: e8b4d4a263b3342248aaaceafb5f2eacd0d7b8697cce2e96369d5a453154cc8c
        PubMed-26990546.json: 01bb7ba83ae48ab1e53b96122e87daa7ccbccc12e4dde908219bc2279c18575b
        PubMed-27070432.json: 8fb0e6ba482e659f464ad8e5a3dcf13fdff1849d2c4317ee8c2321eba4651878
        PubMed-27095120.json: 6fc4d0539868ff5927c6064d72ebbfbef58486f1ba4cf84348bf65b3f5273f1b
        PubMed-27106217.json: 646b133a1350c139cd9865738b60578fe9e04953fb9920cc2095cbd804103410
        PubMed-27120018.json: d517ab4d86fc76000ff5acfe4e092d6a3909594f092cd704ed0954aa40b08864
        PubMed-27127178.json: 47b671ad78ba6adc7213c98657257e04d9e0925764c7d27bcfbe2bc964d5d890
        PubMed-27149098.json: c17797d9893886461d2a5ceb0ea8c12fabbf49ed3e97290f2e0dad03a7b54ff4
        PubMed-27173951.json: 83904ff3821f649b407fbb3bc3d47969f13413189f6cc7b1f8a6857298418d70
        PubMed-27206675.json: 961f6c23d89cf6ff3ef3968c5da0ad1a6fa19e5f42dd46eba8bad4624ccd1ca4
        PubMed-27225717.json: dd59494ff108fdd145ac93dc40172a910db533ad997e077d369a35a7bc73f99f
        PubMed-27235476.json: 6541d0212f6108c3e1ba9d31d998c3184b8ca490fdbfb6825928baff854e48ff
        PubMed-27241276.json: 269a9f0f5ea2d00eedfaa8d1a164811242af36b0456328b0e60ee6685a559cdd
        PubMed-27241678.json: 3e590002a20e34f1d275794b99144db10198cc9e4440224f55a8975f6a41e942
        PubMed-27265460.json: 51d3471a48f071c6d2c7e3c5f9f3103f3097c264d6b4cd2fd00170bdc0c49f71
        PubMed-27270313.json: 1033494dca2984253f898d1efb6f1ad75e031b3e52898b063717427e46589788
        PubMed-27292088.json: 65ece3032037a7dac26c896bf350837f4300cebbf96e3c2123ef8c91899a486e
        PubMed-27307693.json: 3d0fe48fab93e2b5daf453f9b7fdcb8c93f50f08d6cc5949c5ffc74805eaea53
        PubMed-27323706.json: 94ce0fd65c1548c17ce140641205cff9835d3f933fa95f5c5f53b16731bb6206
        PubMed-27376611.json: bc2e0ef06411e0f64cc304fa1f76b65aa568f9e88a105d8c6b32244314fcd838
        PubMed-27379765.json: 1c16d4533336d54f1c2bc2f32a4ac1ca784b175e3d894845352d2dbed3c9ff32
        PubMed-27432949.json: f2735ea7e3f83c1dfd4a37e6e26baa9d2ffc5ec6c62c9019c48bdefc5e244493
        PubMed-27432961.json: 5cdc2a2ac89b2c753cf14786c7260a9c71bf666b4e50ecd95f34e877a535741a
        PubMed-27487919.json: 31de4e6877614926a72ce67e6b6f2f1b29f21e306538018552a4ad0181eef4ea
        PubMed-27585885.json: b8f73118cdac33d25362e4f54bc806ebbdcb85c3778f4ee773c81ce61b6ad23b
        PubMed-27604558.json: 61c207619052b74f812003040edcc50474135c0b275837975d4ddd3d9e9c5287
        PubMed-27617348.json: 63095b85ae230e7b80e9e44e3528569ec7fb119ce5b365012f61e635f195168a
        PubMed-27647186.json: c786adbf0673fb220d576ae20c45148c3329b87d13bdc3f4f17fda802d57bbb4
        PubMed-27647909.json: cda682f482656d07c3181902a708951343a1ce533bc174355770d6cb6f2960dc
        PubMed-27647924.json: 44c275377088897a5258dbd5e86c94efc395e997f254b701ac173db19757aa4c
        PubMed-27654141.json: 061de43a75cb02cde2169dcf56311b2819206b153cfe3b78d499ee29a5af194a
        PubMed-27663151.json: 1526e5273ae3f6bbd2ce9356ba417ab4a578915f4884f1f59bf959424d865ae2
        PubMed-27699788.json: bd3702003aeb20d183627df66a2248e262f1a8d7568dfa32b9540c8ce71f7ff6
        PubMed-27708270.json: 34881964d57a4f2c20d8fe792cca01b5c072c67fce07a9b1ada6f368a0d51606
        PubMed-27734835.json: bd19be87720b24e62ec9ea2f26e92e7913cc5b2bc49837961f9a129a3e00168d
        PubMed-27747153.json: 1fb60cef1ada9487e0376a04fc9a8fca44f9545a083e12f3ee17c1ba9ab298a8
        PubMed-27774737.json: 55ce7be565d38e94224baf61b91b676cac236b11e2a42b7821edcd9cc72b01cc
        PubMed-27863268.json: f6eadddb41e0d3496b38bc5b9e2c1c398baac0a133a77f8b9b35695ae9a33119
        PubMed-27874073.json: 74e500e3374bea50e5df01db5d7de2fed4d43057cb322238509dfdc0f04a0bae
        PubMed-27878139.json: 2942988f4bdc1cddfd3941fc3e673fa66d82bf60b05c1ba6a44ba3200da8181f
        PubMed-27882351.json: 7714efc4196032f2e579d02696c5d3d023f8ea0ca4e52b87b5af66bc0b9b8eaa
        PubMed-27900366.json: ae7b4a9886014defb300d9f38600158380ce519bfa3eafeb8fbe59ac470266b4
        PubMed-28052128.json: 3da0873a776279d1fd895e74f0b1ae540031731bca5c03dc0ae62d3ca49b7f09
        PubMed-28054739.json: 2052e6f4bd2a7259cfbfb3a307bb59b2ae50ebaa367403a96e4924c2e5a68311
        PubMed-28063748.json: f1b29f5347bf3b7893dca820dd8bd8e489efaf2462cbd7aca2ce8b885503b3db
        PubMed-28081536.json: c8e245440c576c641069382cd188d96b9bfb3d24c5820c0de907cbf6fa7de99d
        PubMed-28100473.json: be166d9c423cdfc9fbd97e4dd62ea0d95e394e409979c1eee1f1c16acd76181b
        PubMed-28128203.json: 61b045d9467a6117ebeb350681196f4276afa0e51c95f2cc7039ea0af51793ab
        PubMed-28150888.json: 3a5490a672fc469d18ab2284ffc9a9ec2efd7ae0a1c80ee936b163cfac6d92df
        PubMed-28151491.json: 8514a97c2dfad3d97107ca02d474fff560124c0d7dcfc99e5daca8de5684752b
        PubMed-28163187.json: 8ff1db94e79881eaed1d633293118bd5a5df2ccaa499843a0b7f4d9e0472004b
        PubMed-28183324.json: d95c7ad2a663a6e03d57c03faff317b97657b47fdac79397799d03d15b49b193
        PubMed-28191891.json: 23877f67f74624c55c78f18318153cd07bf0754f7dddba46871bb176b7a0f1b7
        PubMed-28211240.json: 0aa740d02736d3b182311aa8aab1393089e343d40611cf3f7922de9958d2047a
        PubMed-28297138.json: 60b4e7a7d62e9038e9d1be201d0c25c3eac303bbb4617ec588713ca382829d50
        PubMed-28317092.json: 44f369c850734fb84c9bdb68f226013bcb021d8a3258e251905c2a2b0f09c686
        PubMed-28389584.json: 669fbd67cee5448cd582cb9400b4408c6375694d641e52f15f7662dc1e593783
        PubMed-28390992.json: c7124449118204e4daa3c3d2eddd9ce839215f3ff6726e292ede409b685f7a4b
        PubMed-28423230.json: 863af90a3a825360398a58060a432e4da82d88466e6161f256c930832482dc52
        PubMed-28425595.json: 573be3e23ea27505db93bb14f118a36e69aa6499e3a83ef94963faad419bef54
        PubMed-28477109.json: a0629537644d6e3af45a4041d7affabf4e8e394dd927183ba0184e16591b7594
        PubMed-28572275.json: ed68615a0ae1eff41a0269f7c55bbf022e73812d2022ae32078ab41ff5397134
        PubMed-28590056.json: f3e90bcb9bd60c47fca29da0e13eb55d44c5bcd23203ab5e1f8c6cb870f04415
        PubMed-28640966.json: 984c0d13c8dfef74c7a182e442a5fc66bb4d9ab2676d1b7b4b6f93ad62e7c2c5
        PubMed-28748849.json: 6b87179f3697c0243e3936fcb44d8c9ded6a6d937415044b52ff61ddef8000dd
        PubMed-28777843.json: 976ad18b4165d200f4b6408ef3fec42249447d25ee6d79fb0dfa72a00379136e
        PubMed-28859693.json: 4d24aca1bb0b9ff6de9320c8cc104b2b5c720cb9d64fcf8e81c015d5ff6ce5fa
        PubMed-28877480.json: 76ecb40bde35b3192b2a2a2a45a07a5a398fe0e21224f30f5f79d818a1e0b31d
        PubMed-28972032.json: fdfbd2b73d01e92a89b080a994ddf6ba4961b721e55fbd035213930096f6b55e
        PubMed-29088233.json: 205f334767882e6532ee7612034997a8e93a23b4a763e70c82698a6da0c48593
        PubMed-29159838.json: 97d6b6390ab5d22fe272952318d7dce807c9fc59e233a97090745c7e94c48e93
        PubMed-29220510.json: a9ff61db871fbf6569fa9ff21c032d6f62ad6a867cb2a6688fbf285c55b5e435
        PubMed-29253601.json: 3aa485e25914bf2f4646e2257ee78183dd248e05bc3fae6c087ae40e212193db
        PubMed-29405930.json: b968acdd774e34756cff06b98c6ab6ca09800d362fa3b74c8e0fec45d666de86
        PubMed-29578119.json: 4f0e186e21747f329edc0d45860370e2dac6c45d64abc6a02530d02581e8d12e
        PubMed-29892959.json: 170d237bab44d34d690e329a043dd2ecab8e815ce461dbecce6056296059c4de
        PubMed-29957067.json: ca633260b5210f8e38656e09fc8e512239f4656ed383888c75d7a24d4ddb3aef
        PubMed-29973161.json: 8c92ff73c7c7e4391bc8623994ff11a71b6a4cab079c97fc1b5e88298ce6431b
        PubMed-30031150.json: 5780896ff3cb3f43e419a52dae14176f9073c136a0eb90d03dfff65258937d57
        PubMed-30036279.json: ea6238baa4ff09bf9ccb15c8b5094751d57e1b41382d94050400526d8caaac24
        PubMed-30081849.json: d799944a3d3f07c6d12e09ba6e920de3dc67b9f50c43da8ddd40ced7fdbe64a3
        PubMed-30128655.json: 1e1b808c47baa82862f759f1cfb11374aa8b3acb079d2b76b3751f7ece4f9d9d
        PubMed-30144815.json: 74fe4fd73be2ac53a780880955c260783075d501e4a2102bf486af5fb06f2bdc
        PubMed-30454682.json: bf509246f94adb3a3caa1985d3509f3914de6de26aadda7751c75e08d8fd1953
        PubMed-30702381.json: c9e108daecf1b26b541709b85a7b9b19536cca6416208b61fbd8728cf52b7289
        train_triad.xlsx: f578441ad11bdde9bc487454e13040a0f4656093fbbd1c55b6915843048760b5
    - repository: Copilot-X/AI4SCup-LLM-Rank4
      commit: ed78ba56be8dbfa1832c42dff4bba497ae7d34a7
      folder: data/task2
      into: task2
      files:
        train.json: efdd631e6f6eef506c26eb12fd4d6bbc4d8e33c457a28148f22a9384a9d50036
    - repository: Copilot-X/AI4SCup-LLM-Rank4
      commit: ed78ba56be8dbfa1832c42dff4bba497ae7d34a7
      folder: data/task3
      into: task3
      files:
        train.json: 6382659ce86fa7da174d8ce7ac8ff90e8f58851cc9e6316894dbee8dde895af3
bc5cdr:
  about: Chemicals that induce diseases, in 1,500 abstracts
  credit: Labelled by MeSH indexers and CTD curators.
  terms: Public domain, by NCBI's notice.
  sources:
    - repository: microsoft/BioGPT
      commit: 648f7d6503c038b44e70b7510bf431c7be94e891
      folder: data/BC5CDR/raw/CDR_Data/CDR.Corpus.v010516
      files:
        CDR_DevelopmentSet.PubTator.txt:
          9e18d8e700168887a7919e62f67ac2ce2357e3f409a48ee992906abdd80fe3e5
        CDR_TestSet.PubTator.txt: a3c48d5f35bdfce20c2371778abedc9fd24d1da092207072e5181ad53c8d0e2f
        CDR_TrainingSet.PubTator.txt:
          7afcec134e3d4871e74b0398d92850d3c9ac94c0bdc780003f2d60184c012bd8
    - repository: JHnlp/BioCreative-V-CDR-Corpus
      commit: dd0b3165a94338874979a2a8aaedf74b67466b9c
      archive: BC5CDR_Evaluation-0.0.3.zip
      folder: BC5CDR_Evaluation-0.0.3/data/gold
      into: kit
      files:
        CDR_sample.gold.PubTator: de546bbda6c9167e2c41d1648931d22e5b4230bae92173e058dfef37bd2421c3
    - repository: JHnlp/BioCreative-V-CDR-Corpus
      commit: dd0b3165a94338874979a2a8aaedf74b67466b9c
      archive: BC5CDR_Evaluation-0.0.3.zip
      folder: BC5CDR_Evaluation-0.0.3/data/test
      into: kit
      files:
        CDR_sample.test.CID.PubTator:
          7159e49301f0e09fb9cf758495e697893e5abdc728fe0a3e04e2f3ba97770763
        CDR_sample.test.DNER.PubTator:
          14cf547790ae9a420d8d321221951fbe4efe5f64eb2e204f7ab438978584f72a
covid:
  about: English dialogues of patients and doctors (CovidDialog)
  credit: Collected by UCSD-AI4H.
  terms: The rights stay with the sites that the dialogues came from.
  sources:
    - repository: UCSD-AI4H/COVID-Dialogue
      commit: 029e8ab2fc406366809815f000ed5bac71b16c1f
      files:
        COVID-Dialogue-Dataset-English.txt:
          dcc6f7aca0b46df7b706e22e188ad72205d8d4dd7f9a85e025b670182fddb096
    - repository: Coding-Child/LLM
      commit: 7aae06262f4cac864bc60eeb03676eb81f97a446
      folder: data
      files:
        english-dev.json: a5cd29f17fcfedf01af41410e12e47474ba1176f376136e18fc0446b7e2f52b2
        english-test.json: 316e5b3eb03ec7210b0d84414df0e84a42b396205d72a2b5fdba533fd19a5ebd
        english-train.json: 6ae5c7b2cdaa2471e8d059af4f69427ba96cea211a8cf20ae6c7c897aeab0fd9
ddi2013:
  about: Interactions between drugs, in 905 documents
  credit: Labelled by the Hulat group at UC3M.
  terms: "CC BY-NC 4.0: give credit, and make no commercial use."
  sources:
    - repository: isegura/DDICorpus
      commit: 819b0fa538ed83ab2a8b4f5417bba3c03249b7f3
      files:
        DDICorpus-2013.zip: 87fc63e32ebce20d9841c372e0c594ec72d60882ab5621550ca73c3eaf80ab60
lexicon:
  about: 109,750 Chinese words with their frequencies
  credit: By the authors of jieba.
  terms: MIT; the licence is fetched with it.
  sources:
    - repository: fxsjy/jieba
      commit: 67fa2e36e72f69d9134b8a1037b83fbb070b9775
      files:
        LICENSE: 18ba0984839f85853b29fadaf992f7dba8fd0ca0fbeae34de2b8735222dc7a37
    - repository: fxsjy/jieba
      commit: 67fa2e36e72f69d9134b8a1037b83fbb070b9775
      folder: extra_dict
      files:
        dict.txt.small: 479cf8cc37e78bc908ae330d9153375547d4ff7f7d03a1ac4d4908d3677ff664
resume:
  about: Named entities in Chinese resumes
  credit: Labelled by Zhang and Yang.
  terms: None are stated.
  sources:
    - repository: jiesutd/LatticeLSTM
      commit: 24d17f4270f11d2f75046789d8b67eaa2b907dce
      folder: ResumeNER
      files:
        dev.char.bmes: 1b0d67153e6e8543e9444936ed1b107bd843078c282533898085e1a9aa293952
        test.char.bmes: c4a9f42622819a4b59f66e184d446ebfa89b2f1dbba06e11d70675e59fe7e79b
        train.char.bmes: 93b9bb0be5dd4730121587f9dc1378de3fbbe55cba1c575edec271f822c27be7
vectors:
  about: Inputs and results for checking scorers
  credit: From CoNLL-2000 and DSTC7.
  terms: DSTC7's files are under O-UDA 1.0, which is fetched with them.
  sources:
    - repository: sighsmile/conlleval
      commit: 423ac49bc1d6d777a237d0ff9507fccdd9523ee7
      into: conlleval
      files:
        output.txt: f53828ba7e2092c7b9796b5ad665e7aa1545dcb9ceeb7dedea5575b4c850c0fc
        result.txt: cf7401f20bb3a81359886e6f4dab451b06e0d20326d46442ac4c3378b6c071a0
    - repository: mgalley/DSTC7-End-to-End-Conversation-Modeling
      commit: e2b50e535e10fc07c55946c20571ced972c6c059
      folder: evaluation
      into: dstc7
      files:
        LICENSE.txt: 7281cccc1b78ed9dadc943a3f7a1d2f9c4cb93d6336eb4baed124dbdba6f1d72
    - repository: mgalley/DSTC7-End-to-End-Conversation-Modeling
      commit: e2b50e535e10fc07c55946c20571ced972c6c059
      folder: evaluation/src/demo
      into: dstc7
      files:
        hyp.txt: 57a71e70a7bb7df2c485dc48dd75730f2bc913178d79d841ac819f8a4bf81ac4
        ref0.txt: 165cb00d9bedb9dd9386b86d7f53eb35831110db3d924b87731158fbe40d5dad
        ref1.txt: 6602da5add0b993c23b70d8c614b11307896eec1012cd47a19d79419e2062d97
weibo:
  about: Named entities in Weibo posts
  credit: Labelled by Peng and Dredze, and by He and Sun.
  terms: The labels are under CC BY-SA 3.0.
  sources:
    - repository: liuwei1206/LEBERT
      commit: 60668c0ac7dea72d684db531e996cdaefff1d634
      folder: data/dataset/NER/weibo
      files:
        dev.char.bmes: 9515ea6d85c9304b7f172f8b352b462b15d80d369a8d9607a8dfda1599740a92
        test.char.bmes: 54d4eae480d0175b08c2967d7b325471789038948f2b43bac21900b66b8a4960
        train.char.bmes: 64a6cddf1cc3e0238aae5da70e50b95ef85d236235562ddad42e1ebe1bb9d7fe
