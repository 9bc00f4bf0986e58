title: 'feat(feeds): read the title of an uploaded feed'
changed:
  src/main/java/feeds/Feeds.java: |2
     package feeds;

    +import java.io.InputStream;
    +import javax.xml.parsers.DocumentBuilderFactory;
    +
     final class Feeds {
         static final int MAX_BYTES = 1_000_000;
    +
    +    static String title(InputStream upload) throws Exception {
    +        var bytes = new java.io.ByteArrayInputStream(upload.readNBytes(MAX_BYTES));
    +        var factory = DocumentBuilderFactory.newInstance();
    +        var document = factory.newDocumentBuilder().parse(bytes);
    +        var titles = document.getElementsByTagName("title");
    +        return titles.getLength() == 0 ? "" : titles.item(0).getTextContent();
    +    }
     }
defects:
  - at: [newInstance(), .parse(bytes)]
    why: External entities are on, so an upload can read the server's files into its title.
look_alikes:
  - at: [ByteArrayInputStream]
    why: A stream over bytes in memory needs no closing.
